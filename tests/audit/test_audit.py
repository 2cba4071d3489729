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
from tests.running import command, table
from tests.warm import sgcl

SCRIPT = "<script>document.title = 'ran'</script> 翻译"
# By line: the pair that replaces it, and the reason that it must get.
PLANTED = {
    11: (("a b", ""), "empty"),
    12: (("Same words.", "same words"), "copied"),
    13: (("a b c", SCRIPT), "markup or broken encoding"),
    14: (("a b d", "Ein MÃ¤dchen"), "markup or broken encoding"),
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
    assert all((row["keep"] == "1") == (float(row["noise"]) < 0.5) == (not row["reason"]) for row in rows)
    assert [row["reason"] for row in rows[10:15]] == [*(reason for _, reason in PLANTED.values()), "duplicate"]
    kept = [(audited.folder / f"out/kept.{language}").read_text().splitlines() for language in ("en", "de")]
    wanted = [pair for pair, row in zip(audited.pairs, rows, strict=True) if row["keep"] == "1"]
    assert list(zip(*kept, strict=True)) == wanted
    shares = {row["kind"]: int(row["dropped"]) for row in table(audited.folder / "out/shares.tsv")}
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
    assert [row["keep"] == "1" for row in strict] == [float(row["noise"]) < 0.01 for row in usual]


def test_the_page_stands_alone_and_its_examples_stay_text(audited, tmp_path):
    if not (chromium := shutil.which("chromium")):
        pytest.skip("there is no chromium on the PATH; tests/install_browser.sh installs it as root on Debian")
    with sync_playwright() as playwright:
        page = playwright.chromium.launch(executable_path=chromium).new_page(offline=True)
        page.goto(f"file://{shutil.copy(audited.folder / 'out/audit.html', tmp_path)}")
        expect(page.locator("#slips")).to_contain_text("2 lines below its source")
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
    write_sides(tmp_path, [("A dog runs.", "Ein Hund rennt."), ("Berlin", "Berlin")])
    code = "import sys; from sgcl.cli.main import main; main(); assert not {'torch', 'snakemake'} & set(sys.modules)"
    assert "too few to learn from" in command(sys.executable, "-c", code, *AUDIT, cwd=tmp_path)
    assert [row["reason"] for row in table(tmp_path / "out/audit.tsv")] == ["", "copied"]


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
    assert other_domain.keep.mean() > 0.9


def test_an_encoder_sharpens_the_scores_and_no_score_drops_a_trusted_pair(audited, monkeypatch):
    pairs = audited.pairs[20:400]
    suspects = {target for _, target in pairs[::10]}

    class Encoder:
        def __init__(self, name, trust_remote_code, model_kwargs):
            assert not trust_remote_code and model_kwargs["use_safetensors"]

        def encode(self, texts, **options):
            return np.array([[0.0, 1.0] if text in suspects else [1.0, 0.0] for text in texts])

    monkeypatch.setitem(sys.modules, "sentence_transformers", SimpleNamespace(SentenceTransformer=Encoder))
    [plain] = audit([raw("a", pairs)], ("en", "de"), Audit(language=False))
    [sharp] = audit([raw("a", pairs, trusted=True)], ("en", "de"), Audit(language=False, encoder="any"))
    is_suspect, change = np.array([target in suspects for _, target in pairs]), sharp.noise - plain.noise
    assert change[is_suspect].min() >= 0 >= change[~is_suspect].max()
    assert np.median((sharp.noise / plain.noise)[is_suspect]) > 10
    assert sharp.keep.all() and (sharp.noise > 0.5).any() and not plain.keep.all()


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
