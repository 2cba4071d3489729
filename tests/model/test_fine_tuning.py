"""Models of transformers come into sgcl, are trained, and go back. transformers itself is the judge throughout."""

import json
import random
import re
import shutil
from pathlib import Path

import pytest

from sgcl import Translator
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.pieces import joined_pieces
from sgcl.pretrained.language_tokens import language_tokens
from sgcl.runtime.atomic import write_json
from sgcl.runtime.checksums import sha256_of
from sgcl.runtime.model_environment import process_variables
from tests.model.hub import hub_serving
from tests.running import ROOT, TINY, WARM, WARM_PYTHON, command, settings, table, translated, warm_server
from tests.warm import planned_rules, selection, sgcl

SCRIPTS, CACHE = Path(__file__).with_name("scripts"), Machine().cache_folder
WORDS = {
    "the": "die",
    "red": "rote",
    "cat": "Katze",
    "sees": "sieht",
    "two": "zwei",
    "small": "kleine",
    "Müller": "Müller",
}
WORDS |= {"house": "Häuser", "jumps": "springt", "quickly": "schnell", "over": "über", "10:30": "10.30", "why": "warum"}
DATA = "data: {source: en, target: de, train: {source: a.en, target: a.de}, hold_out: {valid: 6, test: 6}}"
RECIPE = {"training.steps": 6, "training.tokens_per_step": 300, "training.validate_every": "50%", "evaluation.beam": 1}
# transformers, which these translations are compared with, gives those of the bare model.
RECIPE |= {"evaluation.bare": True, "evaluation.precision": "float32"}
OPTIONS = settings(RECIPE | WARM | {"training.learning_rate": 0.001, "training.warmup": 2, "recovery.shards": 1})
NAMED = {"before": [1, 1]}
# How transformers is told the languages of the original. An export knows them, apart from Marian's prefix.
MODELS = {
    "marian": {},
    "marian-multi": {"prefix": ">>deu<< ", "before": [1, 0]},
    "marian-separate": {},
    "m2m": NAMED | {"tokenizer": {"src_lang": "en", "tgt_lang": "de"}, "forced": "__de__"},
    "nllb": NAMED | {"tokenizer": {"src_lang": "eng_Latn", "tgt_lang": "deu_Latn"}, "forced": "deu_Latn"},
}


pytestmark = pytest.mark.usefixtures("warm_transformers")


@pytest.fixture(scope="module")
def warm_transformers():
    with warm_server(SCRIPTS / "import_transformers.py"):
        yield


@pytest.fixture(scope="module")
def model_python(warm_transformers):
    return lambda *words, **options: command(WARM_PYTHON, *words, env=process_variables(CACHE), **options)


@pytest.fixture(scope="module")
def folder(tmp_path_factory, model_python):
    folder, rng = tmp_path_factory.mktemp("fine-tuning"), random.Random(1)
    sentences = [rng.choices(list(WORDS), k=rng.randint(2, 7)) for _ in range(120)]
    sides = ["".join(f"{' '.join(map(write, words))}.\n" for words in sentences) for write in (str, WORDS.get)]
    for name, text in {"a.en": sides[0], "a.de": sides[1]}.items():
        (folder / name).write_text(text)
    noise = "".join(f"{''.join(rng.choices('abcdefghijklmnop ', k=40))}\n" for _ in range(300))
    (folder / "both").write_text("".join(sides) + noise + "a-b\n" * 50)
    model_python(SCRIPTS / "make_pretrained.py", "models", "both", CACHE, cwd=folder)
    return folder


def experiment(folder, name, start, more=""):
    (folder / f"{name}.yaml").write_text(f"extends: fine-tune\n{DATA}\nmodel: {{start_from: {start}}}\n{more}\n")
    return f"{name}.yaml"


@pytest.fixture(scope="module")
def beside_transformers(folder, model_python):
    def compare(name, theirs, system, options):
        results = folder / "results" / name
        rows = zip(
            read_pairs(results / "corpus/held-out.pairs"), read_pairs(results / "bpe/held-out.pairs"), strict=True
        )
        cut = {pair.line: pair for pair in read_pairs(results / "bpe/train.pairs")}
        trained = [(pair, cut[pair.line]) for pair in read_pairs(results / "corpus/train.pairs") if pair.line in cut]
        pairs = [[raw.source, "", pieces.source, ""] for raw, pieces in rows]
        pairs += [[raw.source, raw.target, pieces.source, pieces.target] for raw, pieces in trained[:4]]
        weights = results / ("pretrained" if system == "pretrained" else f"models/{system}/seed-1") / "weights"
        output = model_python(
            SCRIPTS / "beside_transformers.py",
            theirs,
            weights,
            CACHE,
            json.dumps(options | {"pairs": pairs}),
            cwd=folder,
        )
        found = json.loads(output.splitlines()[-1])
        assert all(found["same_ids"]) and found["gap"] < 1e-4
        ours = (results / f"translations/{system}/seed-1/held-out.txt").read_text().splitlines()
        assert found["greedy"][:6] == ours and len(set(ours)) > 1
        return found["greedy"][6:]

    return compare


@pytest.mark.parametrize("name", MODELS)
def test_a_model_computes_as_in_transformers_before_and_after_training(folder, beside_transformers, name):
    sgcl("run", experiment(folder, name, f"models/{name}"), "evaluate", "recovery", *OPTIONS, cwd=folder)
    of_training_pairs = beside_transformers(name, f"models/{name}", "pretrained", MODELS[name])
    # CTranslate2 has translated these.
    recovered = read_pairs(folder / f"results/{name}/scores/recovery/all-seeds/translations.pairs")
    assert [pair.target for pair in recovered][:4] == of_training_pairs
    assert [row["system"] for row in table(folder / f"results/{name}/summary.tsv")] == ["vanilla", "pretrained"]

    sgcl("export", f"results/{name}", "--format", "transformers", "--out", f"out-{name}", cwd=folder)
    beside_transformers(
        name, f"out-{name}", "vanilla", {k: v for k, v in MODELS[name].items() if k in ("prefix", "before")}
    )
    original, trained = (folder / part / "model.safetensors" for part in (f"models/{name}", f"out-{name}"))
    assert original.read_bytes() != trained.read_bytes()
    assert trained.stat().st_mode == (folder / "a.en").stat().st_mode
    card = (folder / f"out-{name}/README.md").read_text()
    assert (">>deu<<" in card) == (name == "marian-multi") and str(folder) not in card
    # Random weights never end, and write other languages' tokens. For these two, that changes the text a little.
    if name not in ("marian-multi", "m2m"):
        assert f"| {float(table(folder / f'results/{name}/summary.tsv')[0]['chrf']):.2f}" in card


@pytest.fixture(scope="module")
def weights_of(model_python):
    """A checksum of each of a checkpoint's weights."""
    code = (
        "import json, sys, torch, zlib; weights = torch.load(sys.argv[1], weights_only=False)['model'];"
        "print(json.dumps({name: zlib.crc32(one.numpy().tobytes()) for name, one in weights.items()}))"
    )
    return lambda path: json.loads(model_python("-c", code, path).splitlines()[-1])


def test_curricula_mert_and_frozen_weights_with_the_start_as_the_guide(folder, weights_of):
    more = """
systems: [dynamic, mert]
seeds: [1, 2]
first_seed_only: [dynamic, mert]
training: {freeze_embeddings: true, freeze_encoder_layers: 1}
curriculum: {subsets: 2, dynamic: {sample: 4}}
mert: {features: [systems, reverse, language_model, lexical, word_count], candidates: 2, rounds: 2}
also_rank: [{criterion: loss, guide: pretrained}]
"""
    file, results = experiment(folder, "all", "models/nllb", more), folder / "results/all"
    trainings = [job.name for job in selection(file, "curriculum", *OPTIONS, cwd=folder).jobs if "train/" in job.name]
    assert trainings == ["train/dynamic/seed-1"]
    sgcl("run", file, *OPTIONS, "--set", "evaluation.bare=false", cwd=folder)
    start, trained = (
        weights_of(results / part / "weights/best-1.pt") for part in ("pretrained", "models/dynamic/seed-1")
    )
    same = {name for name in start if start[name] == trained[name] and not name.endswith(("version", "_tensor"))}
    frozen = ("encoder.layers.0.", "encoder.embed_tokens", "decoder.embed_tokens", "decoder.output_projection")
    # Attention is blind to the bias of its keys, which therefore gets next to no gradient.
    assert {name for name in same if "k_proj.bias" not in name or name.startswith(frozen)} == {
        name for name in start if name.startswith(frozen)
    }
    untouched = [row for row in table(results / "summary.tsv") if row["system"] == "pretrained"]
    assert [row["seed"] for row in untouched] == ["1", "2"] and untouched[0]["chrf"] == untouched[1]["chrf"]
    assert "was done before" in (results / "logs/translate/pretrained/seed-2/held-out.log").read_text()
    assert {row["device_seconds"] for row in table(results / "cost.tsv") if row["system"] == "pretrained"} == {"0"}
    assert "takes the untouched model from" in (results / "report.html").read_text()
    sources = "".join(f"{pair.source}\n" for pair in read_pairs(results / "corpus/held-out.pairs"))
    for system in ("pretrained", "mert"):
        lines = translated(results, "--system", system, *settings(WARM), text=sources).splitlines()
        assert lines == (results / f"translations/{system}/seed-1/held-out.txt").read_text().splitlines()


def test_a_fine_tuning_resumes_exactly_and_runs_on_two_workers(folder, weights_of, model_python):
    file, results = experiment(folder, "resumed", "models/marian-multi"), folder / "results/resumed"
    options = ["vanilla", *OPTIONS, *settings({"training.keep_best": 2, "training.freeze_decoder_layers": 1})]
    sgcl("run", file, *options, cwd=folder)
    [checkpoints] = results.glob("checkpoints/vanilla/seed-1/*")
    unbroken = weights_of(checkpoints / "step-6.pt")
    for name in ("models", "store"):
        shutil.rmtree(results / name)
    for name in ("finished.json", "resume-6.pt", "step-6.pt"):
        (checkpoints / name).unlink()
    assert "going on from step 3" in sgcl("run", file, *options, cwd=folder)
    assert {name for name, value in weights_of(checkpoints / "step-6.pt").items() if value != unbroken[name]} <= {
        f"{side}.embed_positions._float_tensor" for side in ("encoder", "decoder")
    }

    stored = json.loads((checkpoints / "identity.json").read_text())
    given = {key: json.dumps(stored[key]) for key in ("text", "model")}
    given["training"] = json.dumps(stored["training"] | {"batch_tokens": 150})
    given |= {"data": "binarized", "valid": "bpe/valid.pairs", "language": "de", "start": "pretrained", "seed": 1}
    given |= {"system": "two", "cache": CACHE, "checkpoint-minutes": 9, "gpus": 0, "threads": 2, "workers": 2}
    words = [word for key, value in given.items() for word in (f"--{key}", value)]
    model_python(ROOT / "tools/run_step.py", "training.train", "--log", "two.log", *words, cwd=results)
    start, trained = (weights_of(results / part / "weights/best-1.pt") for part in ("pretrained", "models/two/seed-1"))
    is_same = [start[name] == trained[name] for name in (f"decoder.layers.{number}.fc1.weight" for number in (0, 1))]
    assert is_same == [True, False]


def test_a_start_counts_by_its_content_whether_on_the_hub_or_in_a_folder(folder, tmp_path, monkeypatch):
    commit, files = "a" * 40, {path.name: path.read_bytes() for path in (folder / "models/marian").iterdir()}
    files |= {"pytorch_model.bin": b"never opened", "modeling.py": b"never fetched"}
    (cache := tmp_path / "cache").mkdir()
    (cache / "environments").symlink_to(CACHE / "environments")
    options, file = [*OPTIONS, "--set", f"machine.cache={cache}"], experiment(folder, "hub", "org/tiny")
    with hub_serving("org/tiny", commit, files) as (address, asked):
        monkeypatch.setenv("HF_ENDPOINT", address)
        assert "it answers 404" in sgcl(
            "run", file, "--set", "model.start_from=org/other", *options, cwd=folder, status=2
        )
        sgcl("status", file, *options, cwd=folder, status=...)
        assert "config.json" in asked and "model.safetensors" not in asked
        sgcl("run", file, "fetch", *options, cwd=folder)
        assert asked == files.keys() - {"pytorch_model.bin", "modeling.py"}
    sgcl("run", file, "vanilla", *options, cwd=folder)
    stored = json.loads((folder / "results/hub/provenance.json").read_text())["settings"]
    assert stored["model"]["start_from"]["path"] == f"org/tiny@{commit}"
    assert not planned_rules(file, "vanilla", *options, cwd=folder)

    experiment(folder, "hub", shutil.copytree(folder / "models/marian", tmp_path / "copy"))
    sgcl("run", file, "vanilla", *options, cwd=folder)
    assert "was done before" in (folder / "results/hub/logs/train/vanilla/seed-1.log").read_text()
    assert len(list(folder.glob("results/hub/checkpoints/vanilla/seed-1/*"))) == 1
    shutil.rmtree(tmp_path / "copy")
    assert not planned_rules("results/hub", "vanilla", cwd=folder)


def test_any_model_of_transformers_guides_as_it_translates_in_sgcl(folder):
    more = "guides: {same: {transformers: models/m2m}}\nalso_rank: [recovery, {guide: same}]"
    sgcl("run", experiment(folder, "guided", "models/m2m", more), "split", *OPTIONS, cwd=folder)
    ours, theirs = (
        [pair.target for pair in read_pairs(folder / f"results/guided/scores/{name}/all-seeds/translations.pairs")]
        for name in ("recovery", "recovery-by-same")
    )
    theirs = [" ".join(re.sub("__[a-z]+__", "", text).split()) for text in theirs]
    # Only fairseq forbids padding and empty translations, and random weights have near ties.
    assert sum(map(str.__eq__, ours, theirs)) > 0.8 * len(ours) and len(set(ours)) > 10


@pytest.fixture(scope="module")
def from_nothing(folder):
    tagged = DATA.replace("a.de}", "a.de, tag: toy}")
    (folder / "own.yaml").write_text(
        f"extends: starter-cpu\n{tagged}\nsystems: [vanilla]\nbpe: {{model: sentencepiece}}"
    )
    recipe = TINY | WARM | {"training.learning_rate": 0.03, "training.steps": 40, "evaluation.beam": 1}
    recipe |= {"evaluation.bare": True, "evaluation.precision": "float32"}
    sgcl("run", "own.yaml", "evaluate", *settings(recipe | {"training.keep_best": 1, "bpe.merges": 40}), cwd=folder)
    return folder / "results/own"


def test_a_model_from_nothing_goes_to_transformers_and_comes_back(folder, from_nothing, beside_transformers):
    sgcl("export", from_nothing, "--format", "transformers", "--out", "out-own", cwd=folder)
    beside_transformers("own", "out-own", "vanilla", {"prefix": "<tag:toy>\N{NO-BREAK SPACE} "})
    sgcl("export", from_nothing, "--out", "exported-own", cwd=folder)
    for number, start in enumerate(["out-own", "exported-own", "results/own/models/vanilla/seed-1"]):
        file = experiment(folder, f"back-{number}", start)
        words = ["translations/pretrained/seed-1/held-out.txt", "--set", "data.train.tag=toy", *OPTIONS]
        sgcl("run", file, *words, cwd=folder)
        back = (folder / f"results/back-{number}" / words[0]).read_text()
        assert back == (from_nothing / "translations/vanilla/seed-1/held-out.txt").read_text()


def test_a_tuned_length_acts_alike_wherever_the_model_translates(folder, from_nothing, model_python):
    results = shutil.copytree(from_nothing, folder / "tuned/own")
    stored = results / "translations/vanilla/seed-1/decoding.json"
    push = {"tuned_for": "bleu", "end_bias": -3, "letter_bias": 0.15, "no_repeat": 3}
    write_json(stored, push | {"checkpoint": sha256_of(results / "models/vanilla/seed-1/weights/best-1.pt")})
    options = {"evaluation.tune_length": True, "evaluation.precision": "float32", "evaluation.beam": 1}
    for form in ("model", "transformers"):
        sgcl("export", results, "--format", form, "--out", f"tuned/{form}", *settings(options), cwd=folder)
    sources = [pair.source for pair in read_pairs(results / "corpus/train.pairs")][:20]

    def lines(model, **more):
        given = options | {"evaluation.bare": True} | {key: str(value) for key, value in WARM.items()} | more
        with Translator(model, tag="toy", settings=given) as translator:
            return [one.text for one in translator.translate(sources)]

    tuned, plain = lines(results), lines(results, **{"evaluation.tune_length": False})
    assert len("".join(tuned)) > 1.2 * len("".join(plain))
    assert tuned == lines(folder / "tuned/model") == lines(results / "models/vanilla/seed-1")
    tagged = [f"<tag:toy> {source}" for source in sources]
    printed = model_python(SCRIPTS / "generate.py", "tuned/transformers", CACHE, *tagged, cwd=folder)
    # Wider beams would differ, since the three searches end them by different rules.
    for others in (json.loads(printed.splitlines()[-1]), lines(results, **{"evaluation.engine": "fairseq"})):
        assert others == tuned


def test_a_checkpoint_that_holds_code_is_opened_only_if_trusted(folder, from_nothing, model_python):
    plain = shutil.copytree(from_nothing / "models/vanilla/seed-1/weights", folder / "plain")
    code = (
        "import os, torch; Marker = type('Marker', (), {'__reduce__': lambda _: (os.mkdir, (%r,))});"
        "torch.save(torch.load('best-1.pt', weights_only=False) | {'more': Marker()}, 'best-1.pt')"
    )
    model_python("-c", code % str(marker := folder / "was-run"), cwd=plain)
    start = "{path: plain/best-1.pt, sentencepiece: results/own/bpe/sentencepiece.source.model%s}"
    assert "trusted: true" in sgcl("run", experiment(folder, "p", start % ""), "bpe", *OPTIONS, cwd=folder, status=None)
    assert not marker.exists()
    sgcl("run", experiment(folder, "p", start % ", trusted: true"), "vanilla", *OPTIONS, cwd=folder)
    assert marker.exists()


def test_a_model_of_subword_nmt_goes_on_but_cannot_go_to_transformers(folder, finished_demo):
    demo = shutil.copytree(finished_demo[0], folder / "results/demo")
    message = sgcl("export", demo, "--format", "transformers", cwd=folder, status=2)
    assert "`bpe.model: sentencepiece`" in message and not list(demo.glob("exports/[!.]*"))
    words = ["translations/pretrained/seed-1/valid.txt", "vanilla", "--set", "name=further", *settings(WARM)]
    start = {"model.start_from": demo / "models/vanilla/seed-1", "training.steps": 4, "training.warmup": 1}
    sgcl("run", "demo", *words, *settings(start | {"training.validate_every": 4, "systems": "vanilla"}), cwd=folder)
    before = max(float(row["bleu"]) for row in table(demo / "models/vanilla/seed-1/validations.tsv"))
    [after] = table(folder / "results/further/models/vanilla/seed-1/validations.tsv")
    assert float(after["bleu"]) > before / 2 > 10


@pytest.mark.parametrize(
    ("start", "more", "message"),
    [
        ("models/marian, layers: 6", "", "`model.layers` is 2, not 6"),
        ("models/marian", "bpe: {merges: 500}\ntext: {lowercase: true}", "`text.lowercase` is false, not true"),
        ("models/marian", "sweep: {model.width: [8, 16]}", "brings its own shape"),
        ("models/marian", "own_systems: {a: {model: {start_from: null}}}", "all systems share"),
        ("models/marian", "training: {freeze_encoder_layers: 3}", "has only 2"),
        ("models/marian", "data.target=fr", "translates into 'de', and not into 'fr'"),
        ("models/marian", "data.train.tag=law", "lacks the tag 'law'"),
        ("models/marian-multi", "data.target=sv", "lacks the language 'sv'"),
        ("models/m2m", "data.target=eo", "lacks the language 'eo'"),
        ("{path: models/nllb, languages: [eng_Latn, deu]}", "", "Did you mean 'deu_Latn'?"),
        ("models/marian-separate", "systems: [mert]\nmert: {features: [systems, reverse]}", "`reverse`"),
        ("models/marian-multi", "data.source=fr", '`languages: [null, ">>deu<<"]`'),
        ("models/marian/model.safetensors", "", "name the folder"),
        ("models/missing", "", "there is no"),
        ("models", "", "holds no model"),
        ("a.en", "", "no checkpoint that `fairseq-train` wrote"),
        ("null", "", "name the model to fine-tune"),
    ],
)
def test_what_cannot_work_is_refused_before_any_job(folder, start, more, message):
    file, options = experiment(folder, "refused", start, more * ("=" not in more)), ["--set", more] * ("=" in more)
    assert message in sgcl("run", file, *options, cwd=folder, status=2)
    assert not (folder / "results/refused").exists()


@pytest.mark.parametrize(
    ("changes", "message"),
    [({"model_type": "t5"}, "'t5' cannot be fine-tuned"), ({"auto_map": {"AutoModel": "own.Model"}}, "own code")],
)
def test_another_architecture_is_refused_by_name(folder, tmp_path, changes, message):
    config = shutil.copytree(folder / "models/marian", tmp_path / "model") / "config.json"
    config.write_text(json.dumps(json.loads(config.read_text()) | changes))
    assert message in sgcl("run", experiment(folder, "refused", config.parent), cwd=folder, status=2)


def test_languages_are_found_however_they_are_written(folder):
    for languages, tokens in {
        ("en-GB", "zh"): ["eng_Latn", "zho_Hans"],
        ("ger", "zh-TW"): ["deu_Latn", "zho_Hant"],
    }.items():
        assert language_tokens(folder / "models/nllb", languages, None) == tokens
    assert language_tokens(folder / "models/m2m", ("nb", "fil"), None) == ["__no__", "__tl__"]


def test_marks_that_a_start_lacks_are_made_plain_and_other_pairs_dropped_and_counted(folder):
    words = [f"{first} {second}" for first in list(WORDS)[:6] for second in list(WORDS)[:10]]
    (folder / "b.en").write_text("".join(f"the – {one}.\n" for one in words))
    (folder / "b.de").write_text("".join(f"{one} a–b{' Ж' * (number % 2)}.\n" for number, one in enumerate(words)))
    options = ["--set", "data.train={source: b.en, target: b.de}", *OPTIONS]
    output = sgcl("run", experiment(folder, "marks", "models/marian"), "data", *options, cwd=folder)
    pairs = list(read_pairs(folder / "results/marks/bpe/train.pairs"))
    assert all("<unk>" in pair.source and joined_pieces(pair.target).endswith("a-b.") for pair in pairs)
    assert f"change {len(pairs)} targets: – in {len(pairs)}" in output
    counts = {row["step"]: int(row["pairs"]) for row in table(folder / "results/marks/cleaning.tsv")}
    assert counts["unknown_subwords"] > 15 and counts["kept"] == len(pairs) > 15
    assert "experiment's file" in sgcl("run", "results/marks", "--set", "data.target=fr", cwd=folder, status=2)
