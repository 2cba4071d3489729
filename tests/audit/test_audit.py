"""`sgcl audit`: what it finds, against known labels, and the files that it writes."""

import gzip
import random
import shutil
import sys
from collections import Counter
from types import SimpleNamespace

import numpy as np
import pytest
from playwright.sync_api import expect, sync_playwright
from scipy.optimize import check_grad
from scipy.stats import mannwhitneyu

from sgcl.audit.auditing import audit
from sgcl.audit.mixture import cross_entropy
from sgcl.audit.verdicts import RawCorpus, Reason
from sgcl.config.audit import Audit
from sgcl.config.data import Synthetic
from sgcl.corpus.cleaning.language_id import language_identifier, likelihoods
from sgcl.corpus.generated.synthetic import generate
from sgcl.corpus.pairs import Pair
from sgcl.curriculum.evidence import mixture_shares
from sgcl.runtime.tables import read_table
from tests.running import command, table
from tests.warm import sgcl

SCRIPT = "<script>document.title = 'ran'</script> 翻译"
# By line: the pair that replaces it, and the reason that it must get.
PLANTED = {
    11: (("a b", ""), "empty"),
    12: (("These are the same words.", "these are the same words"), "copied"),
    13: (("a b c", SCRIPT), "tags differ"),
    14: (("a b d", "Ein MÃ¤dchen"), "broken encoding"),
}
AUDIT = ["audit", "in.a", "in.b", "--languages", "en", "de", "--skip", "language", "--out", "out"]


def write_sides(folder, pairs, end="\n", encoding="utf-8"):
    for name, side in zip(("in.a", "in.b"), zip(*pairs, strict=True), strict=True):
        (folder / name).write_bytes("".join(f"{line}{end}" for line in side).encode(encoding))


def raw(name, pairs, trusted=False):
    return RawCorpus(name, lambda: (Pair(line, *pair) for line, pair in enumerate(pairs, 1)), trusted)


@pytest.fixture(scope="module")
def audited(tmp_path_factory):
    """A tenth is misaligned. The translations of lines 1001 to 1100 stand two lines too low."""
    folder, corpus = tmp_path_factory.mktemp("audit"), generate(Synthetic(train=2500, misaligned=0.1))
    pairs = [(pair.source, pair.target) for pair in corpus.sets["train"]]
    pairs[1000:1102] = [(pairs[row][0], pairs[row - 2][1]) for row in range(1000, 1102)]
    for line, (pair, _) in PLANTED.items():
        pairs[line - 1] = pair
    pairs[14] = pairs[0]
    write_sides(folder, pairs)
    output = sgcl(*AUDIT, "--threads", 1, cwd=folder)
    return SimpleNamespace(folder=folder, pairs=pairs, misaligned=corpus.misaligned_lines, output=output)


def test_each_pair_has_a_verdict_and_the_kept_files_stay_aligned(audited):
    rows = table(audited.folder / "out/audit.tsv")
    assert [(row["corpus"], int(row["line"])) for row in rows] == [("in.a", line) for line in range(1, 2501)]
    distinct = [row for row in rows if row["reason"] != "duplicate"]
    assert all((row["keep"] == "1") == (float(row["noise"]) < 0.5) == (not row["reason"]) for row in distinct)
    assert (rows[14]["noise"], rows[14]["keep"]) == (rows[0]["noise"], "0")
    assert [row["reason"] for row in rows[10:15]] == [*(reason for _, reason in PLANTED.values()), "duplicate"]
    kept = [(audited.folder / f"out/kept.{language}").read_text().splitlines() for language in ("en", "de")]
    wanted = [pair for pair, row in zip(audited.pairs, rows, strict=True) if row["keep"] == "1"]
    assert list(zip(*kept, strict=True)) == wanted
    shares = {row["kind"]: int(row["dropped"]) for row in table(audited.folder / "out/shares.tsv")}
    estimate = float(table(audited.folder / "out/shares.tsv")[0]["estimated_share"])
    assert estimate == pytest.approx(sum(float(row["noise"]) for row in distinct) / 2500, abs=1e-4)
    assert shares.pop("all") == 2500 - len(wanted)
    assert +Counter(shares) == Counter(row["reason"] for row in rows if row["reason"])

    noise = {*audited.misaligned, *range(11, 16), *range(1001, 1103)}
    dropped = {int(row["line"]) for row in rows if row["keep"] == "0"}
    assert len(dropped & noise) > 0.95 * len(noise) and len(dropped - noise) < 25
    assert "the estimate is unsure. It needs about 5,000" in audited.output


def test_a_slipped_stretch_is_named_with_its_offset(audited):
    [slip] = table(audited.folder / "out/slips.tsv")
    assert slip["offset"] == "2"
    assert (int(slip["first_line"]), int(slip["last_line"])) == pytest.approx((1001, 1100), abs=4)


def test_threads_and_the_way_of_saving_change_nothing_and_the_cut_only_the_verdicts(audited, tmp_path):
    write_sides(tmp_path, audited.pairs, "\r\n", "utf-8-sig")
    sgcl(*AUDIT, "--threads", 2, "--cut", "1%", cwd=tmp_path)
    usual, strict = (table(folder / "out/audit.tsv") for folder in (audited.folder, tmp_path))
    assert [row["noise"] for row in usual] == [row["noise"] for row in strict]
    wanted = [float(row["noise"]) < 0.01 and row["reason"] != "duplicate" for row in usual]
    assert [row["keep"] == "1" for row in strict] == wanted


def test_the_page_stands_alone_and_its_examples_stay_text(audited, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH; tests/install_browser.sh installs it as root on Debian")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.goto(f"file://{shutil.copy(audited.folder / 'out/audit.html', tmp_path)}")
        expect(page.locator("#slips")).to_contain_text("2 lines below its source")
        assert page.locator("section").first.locator("tbody td").all_inner_texts()[:2] == [
            "in.a, line 13",
            "tags differ: </script> in the target; addresses differ: document.title in the target",
        ]
        page.locator("#dropped input").fill("翻译")
        assert page.locator("#dropped tbody tr:visible .sentence").all_inner_texts() == ["a b c", SCRIPT]
        assert page.title() != "ran" and page.locator("#kept tbody tr").count() > 50


@pytest.mark.parametrize(
    "sources, targets, more, message",
    [
        ("", "", [], "no sentence pairs"),
        ("a\nb\nc\n", "x\ny\n", [], "in.b"),
        ("a\n", "x\n", ["--cut", "2"], "--cut"),
        ("a\n", "x\n", ["--trusted", "in.c"], "none of the source files"),
        ("a\n", "x\n", ["--languages", "English!", "de"], "no language code"),
    ],
)
def test_bad_input_is_refused_and_nothing_is_written(tmp_path, sources, targets, more, message):
    (tmp_path / "in.a").write_text(sources)
    (tmp_path / "in.b").write_text(targets)
    assert message in sgcl(*AUDIT, *more, cwd=tmp_path, status=2)
    assert not list(tmp_path.glob("out/*"))


def test_an_edited_output_is_never_overwritten(audited, tmp_path):
    shutil.copytree(audited.folder, tmp_path, dirs_exist_ok=True)
    (tmp_path / "out/kept.en").write_text("edited\n")
    assert "kept.en is in the way" in sgcl(*AUDIT, cwd=tmp_path, status=2)
    assert (tmp_path / "out/kept.en").read_text() == "edited\n"


def test_an_input_is_never_overwritten(tmp_path):
    for language in ("en", "de"):
        (tmp_path / f"kept.{language}").write_text(f"{language}\n")
    words = ["audit", "kept.en", "kept.de", "--languages", "en", "de", "--out", "."]
    assert "would overwrite its input" in sgcl(*words, cwd=tmp_path, status=2)


def test_a_tiny_corpus_is_checked_by_the_rules_alone_without_the_model_libraries(tmp_path):
    write_sides(tmp_path, [("A dog runs.", "Ein Hund rennt."), ("Berlin", "Berlin"), ("A cat sleeps here.",) * 2])
    code = "import sys; from sgcl.cli.main import main; main(); assert not {'torch', 'snakemake'} & set(sys.modules)"
    assert "too few to learn from" in command(sys.executable, "-c", code, *AUDIT, cwd=tmp_path)
    assert [row["reason"] for row in table(tmp_path / "out/audit.tsv")] == ["", "", "copied"]


def test_real_noise_gets_its_reason_and_another_domain_stays(shared_data):
    sides = (gzip.decompress((shared_data / f"multi30k/train.{code}.gz").read_bytes()) for code in ("en", "de", "fr"))
    english, german, french = (side.decode().splitlines()[:8000] for side in sides)
    rng = random.Random(1)
    spoilt = {
        Reason.NONE: lambda row, words: words,
        Reason.MISALIGNED: lambda row, words: rng.choice(german).split(),
        Reason.WRONG_LANGUAGE: lambda row, words: french[row].split(),
        Reason.CUT_SHORT: lambda row, words: words[: len(words) // 2],
        Reason.GARBLED: lambda row, words: rng.sample(words, len(words)),
    }
    labels = np.array(rng.choices(list(spoilt), [16, 1, 1, 1, 1], k=len(english)))
    targets = [" ".join(spoilt[label](row, german[row].split())) for row, label in enumerate(labels)]
    news = ((shared_data / f"ntrex/{code}.txt").read_text().splitlines() for code in ("eng", "deu"))
    corpora = [raw("captions", list(zip(english, targets, strict=True))), raw("news", list(zip(*news, strict=True)))]
    captions, other_domain = audit(corpora, ("en", "de"), Audit())
    noisy, clean = captions.noise[labels > 0], captions.noise[labels == 0]
    assert mannwhitneyu(noisy, clean).statistic / len(noisy) / len(clean) > 0.99
    assert captions.share == pytest.approx((labels > 0).mean(), abs=0.03)
    assert all((captions.reason[labels == reason] == reason).mean() > 0.8 for reason in spoilt)
    [alone] = audit(corpora[1:], ("en", "de"), Audit())
    assert other_domain.keep.mean() > 0.95 and np.array_equal(other_domain.noise, alone.noise)


def test_a_short_line_of_a_tiny_corpus_is_not_taken_for_foreign():
    french = "Nous allons au marché demain matin avec les enfants."
    pairs = [("Usage: copy <from> <to>", "Aufruf: copy <von> <nach>"), ("We go to the market tomorrow.", french)]
    colours = {"green": "grün", "red": "rot", "white": "weiß", "yellow": "gelb"}
    pairs += [(f"The door of our house is {a}.", f"Die Tür unseres Hauses ist {b}.") for a, b in colours.items()]
    [found] = audit([raw("tiny", pairs)], ("en", "de"), Audit())
    assert found.reason.tolist() == [Reason.NONE, Reason.WRONG_LANGUAGE, *[Reason.NONE] * 4]


def test_a_glossary_is_kept():
    rng = random.Random(1)
    words = ["".join(rng.choices("abcdefghiklmnoprstu", k=rng.randint(3, 11))) for _ in range(800)]
    terms = raw("terms", list(zip(words[::2], words[1::2], strict=True)))
    [found] = audit([terms], ("en", "de"), Audit(language=False))
    assert found.keep.all() and found.share < 0.05


def write_catalogue(path, *entries):
    path.parent.mkdir(exist_ok=True)
    path.write_text("".join(f'msgid "{source}"\nmsgstr "{target}"\n\n' for source, target in entries))


@pytest.mark.parametrize("given", ["folder", "wildcard", "expanded"])
def test_catalogues_are_read_without_an_experiment_and_faults_have_their_file_and_line(tmp_path, given):
    for name in "cde":
        write_catalogue(tmp_path / f"=po/{name}.po", (f"Key {name}", f"Touche {name}"))
    write_catalogue(tmp_path / "=po/a.po", ("Save", "Enregistrer"), ("Total: 5", "Total : 5"))
    write_catalogue(tmp_path / "=po/b.po", ("Wait 15 days.", "Attendez 51 jours."), ("Save", "Supprimer"))
    paths = {"folder": ["=po"], "wildcard": ["=po/*.po"], "expanded": [f"=po/{name}.po" for name in "abcde"]}[given]
    sgcl("audit", *paths, "--languages", "en", "fr", "--skip", "language", "--out", "out", cwd=tmp_path)
    rows = read_table(tmp_path / "out/audit.tsv")
    assert len({row["corpus"] for row in rows}) == 1 and "\t=po" not in (tmp_path / "out/audit.tsv").read_text()
    assert [(row["file"], row["line"], row["keep"], row["to_mend"]) for row in rows[:4]] == [
        ("=po/a.po", "1", "1", "translated otherwise in =po/b.po, line 4"),
        ("=po/a.po", "4", "1", ""),
        ("=po/b.po", "1", "0", "numbers differ: 15 in the source, 51 in the target"),
        ("=po/b.po", "4", "1", "translated otherwise in =po/a.po, line 1"),
    ]


def test_kept_lines_are_the_inputs_own(tmp_path):
    write_sides(tmp_path, [("Ready?  Go. ", "Pre\u0302t\u00a0?  Partez."), ("Ready? Go.", "Prêt ? Partez.")])
    sgcl(*AUDIT, cwd=tmp_path)
    assert (tmp_path / "out/kept.en").read_text() == "Ready?  Go. \n"
    assert (tmp_path / "out/kept.de").read_text() == "Pre\u0302t\u00a0?  Partez.\n"


def embedder(pairs, suspects, read):
    """Each side lies near the meaning of its pair, but for the targets in `suspects`."""
    rng, vectors = np.random.default_rng(1), {}
    for source, target in pairs:
        meaning = rng.normal(size=64)
        vectors[source], vectors[target] = meaning, meaning + rng.normal(size=64) * (9 if target in suspects else 0.4)

    def embed(texts):
        read.extend(texts)
        return np.array([vectors[text] / np.linalg.norm(vectors[text]) for text in texts])

    return embed


def test_an_encoder_finds_what_it_can_within_its_bound_and_no_score_drops_a_trusted_pair(audited):
    pairs, read, settings = audited.pairs[20:420], [], Audit(language=False)
    suspects = {target for _, target in pairs[::10]}
    is_suspect, embed = np.array([target in suspects for _, target in pairs]), embedder(pairs, suspects, read)
    [plain] = audit([raw("a", pairs)], ("en", "de"), settings)
    [sharp] = audit([raw("a", pairs, trusted=True)], ("en", "de"), settings, embed=embed)
    assert (
        np.median((sharp.noise / plain.noise)[is_suspect])
        > 10
        > 2
        > np.median((sharp.noise / plain.noise)[~is_suspect])
    )
    assert sharp.keep.all() and (sharp.noise > 0.5).any() and not plain.keep.all()
    read.clear()
    audit([raw("a", pairs)], ("en", "de"), Audit(language=False, encoded_pairs=150), embed=embed)
    doubtful = {pairs[index][0] for index in np.flatnonzero(abs(plain.noise - 0.5) < 0.4)}
    assert len(read) == 300 and doubtful and doubtful <= set(read)


def test_an_encoder_that_does_not_know_the_languages_changes_nothing(audited):
    pairs, settings = audited.pairs[20:420], Audit(language=False)
    [plain] = audit([raw("a", pairs)], ("en", "de"), settings)
    [found] = audit([raw("a", pairs)], ("en", "de"), settings, embed=embedder(pairs, {t for _, t in pairs}, []))
    assert np.array_equal(found.noise, plain.noise) and "does not know these languages" in found.cautions[0]


def test_language_scores_are_py3langids():
    identifier = language_identifier()
    for text in ("Ein Hund rennt über die Wiese.", "UN CHIEN COURT", "我们明天去学校。", "ok"):
        [scores], theirs = likelihoods([text]), dict(identifier.rank(text))
        ours = Counter()
        for label, probability in zip(identifier.nb_classes, scores / scores.sum(), strict=True):
            ours[label] += probability
        assert ours == pytest.approx(theirs, abs=1e-3)


def test_the_regressions_gradient_and_the_mixtures_shares_are_right():
    rng = np.random.default_rng(1)
    rows, labels = rng.normal(size=(50, 4)), rng.integers(3, size=50)

    def part(index):
        return lambda flat: np.ravel(cross_entropy(flat.reshape(3, 4), rows, labels)[index])

    assert check_grad(lambda flat: part(0)(flat)[0], part(1), rng.normal(size=12)) < 1e-4
    values = rng.normal(2 * (rng.random(20_000) < 0.3))
    densities = np.exp(-((values[:, None] - [0, 2]) ** 2) / 2)
    assert mixture_shares(densities, 0.25) == pytest.approx([0.7, 0.3], abs=0.015)
