"""Every feature of the system `mert`, its export and the system `distilled`, through the workflow."""

import json
import shutil
import sys

import numpy as np
import pytest

from sgcl.config.decoder_parts import Searches
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.binarized import read_side, read_symbols
from sgcl.mert import read_lists
from sgcl.mert.neural_decoder import NeuralDecoder, plain_ensemble
from sgcl.plan.combination import decoder_parts
from sgcl.results.tunings import read_outcome
from sgcl.runtime.model_process import ModelProcess
from tests import running
from tests.running import ROOT, TINY, WARM, settings, table
from tests.warm import planned_rules, replace_result, selection, sgcl

EXPERIMENT = """
extends: demo
systems: [distilled]
data: {source: synsrc, target: syntgt, synthetic: {train: 300, valid: 8, test: 4}}
mert:
  features: [vanilla, reverse, language_model, lexical, translation_memory, consensus_chrf, word_count,
    subword_count, unknown_count]
  monolingual: more text.txt
  own_features: {length_gap: gap.py}
  bags: 3
  distillation_beam: 2
"""
# Separate vocabularies show any mix-up of the two sides. The last set has sentences in parts.
OPTIONS = settings(TINY | {"bpe.vocabulary": "separate", "training.steps": 60, "cleaning.max_subwords": 14})
OPTIONS += settings(WARM | {"text.lowercase": "true"})


def program(path, code):
    path.write_text(f"#!{sys.executable}\nimport sys\n{code}\n")
    path.chmod(0o755)
    return str(path)


@pytest.fixture(scope="module")
def results(tmp_path_factory, warm_python):
    folder = tmp_path_factory.mktemp("features")
    (folder / "all.yaml").write_text(EXPERIMENT)
    program(folder / "gap.py", "for row in sys.stdin: a, b = row[:-1].split('\\t'); print(len(b) - len(a))")
    (folder / "more text.txt").write_text("")
    sgcl("run", "all.yaml", "corpus/valid.pairs", *OPTIONS, cwd=folder)
    reference = min((pair.target for pair in read_pairs(folder / "results/all/corpus/valid.pairs")), key=len)
    (folder / "more text.txt").write_text(f"a\r\n\r\n{reference.upper()}\r\n{reference}\r\n\u2603\r\n")
    sgcl("run", "all.yaml", *OPTIONS, cwd=folder)
    return folder / "results/all"


def sentences(folder, side):
    symbols, (tokens, sizes) = read_symbols(folder, side), read_side(folder, side)
    return [" ".join(symbols[token] for token in part[:-1]) for part in np.split(tokens, np.cumsum(sizes)[:-1])]


def test_the_lists_have_every_feature_and_the_users_own(results):
    lists = read_lists(results / "mert/seed-1/lists/synthetic.nbest")
    models = [f"{name}{form}0" for name in ("Vanilla", "Reverse", "LanguageModel") for form in ("", "PerWord")]
    others = ["Lexical0", "ReverseLexical0", "TranslationMemory0", "ConsensusChrf0"]
    others += ["WordCount0", "SubwordCount0", "UnknownCount0", "LengthGap0"]
    assert lists.labels == ["PlainEnsemblePerWord0", *models, *others]
    column = dict(zip(lists.labels, lists.features.T, strict=True))
    sources = [pair.source for pair in read_pairs(results / "corpus/synthetic.pairs")]
    gaps = [len(text) - len(sources[sentence]) for sentence, text in zip(lists.sentences, lists.texts, strict=True)]
    assert column["LengthGap0"].tolist() == gaps
    assert column["VanillaPerWord0"] == pytest.approx(column["Vanilla0"] / (column["SubwordCount0"] + 1), abs=1e-4)
    assert (lists.features[:, :9] < 0).all() and (lists.features[:, 9:11] >= 0).all()
    assert (column["PlainEnsemblePerWord0"] <= column["VanillaPerWord0"] + 1e-4).all()


def test_the_weighted_sum_of_forced_scores_is_the_searchs_score(results, model_python):
    weights = {"vanilla": 0.7, "language_model": 0.2, "lexical": 0.3, "word_count": 1.5, "subword_count": 0.4}
    weights |= {"unknown_count": 12, "translation_memory": 2}
    script = ROOT / "tests/model/scripts/check_steering.py"
    unknown = []
    for changes in ({}, {"unknown_count": -1}, {"vanilla": 0, "unknown_count": 0}):
        answers = json.loads(model_python(script, results, json.dumps(weights | changes)).splitlines()[-1])
        forced, subwords = np.array(answers["forced"]), [text.split() for text in answers["candidates"]]
        assert forced @ list((weights | changes).values()) == pytest.approx(answers["searched"], abs=2e-3)
        counts = [[sum(not one.endswith("@@") for one in row), len(row), row.count("<unk>")] for row in subwords]
        assert forced[:, 3:6].tolist() == counts and len(counts) == 8 * 4
        assert forced[:, 6].max() > 0
        unknown.append(forced[:, 5].sum())
    assert unknown[0] > 0 == unknown[1]


def test_the_feature_models_train_on_the_right_text(results):
    pairs = list(read_pairs(results / "bpe/train.pairs"))
    reverse, language = (results / f"features/{name}/binarized" for name in ("reverse", "language_model"))
    assert sentences(reverse, "source") == [pair.target for pair in pairs]
    assert sentences(reverse, "target") == [pair.source for pair in pairs]
    assert sentences(language, "target") == [*(pair.target for pair in pairs), "a", "<unk>"]
    assert set(sentences(language, "source")) == {""}
    first, last = (float(row["likelihood"]) for row in table(results / "models/language_model/seed-1/validations.tsv"))
    assert 0 < first < last < 100


def test_lower_cased_training_is_scored_without_regard_to_case(results):
    def has_capitals(name):
        return (text := (results / name).read_text()) != text.lower()

    assert has_capitals("corpus/train.pairs") and not has_capitals("bpe/train.pairs")
    for row in table(results / "summary.tsv"):
        assert row["signature"].count("case:lc") == 2 and not has_capitals(row["translation"])


def test_only_what_a_change_touches_is_rerun(results, tmp_path):
    folder = shutil.copytree(results.parents[1], tmp_path / "moved")
    tuning = {"tune_weights", "translate_tuned", "summarize", "compare_seeds", "count_costs"}
    distilling = {
        "translate_training_set",
        "distillation_corpus",
        "train_distilled",
        "translate_valid",
        "translate_set",
    }
    tuning |= distilling

    def dry_run():
        return sgcl("run", "all.yaml", "--dry-run", "--verbose", *OPTIONS, cwd=folder)

    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == set()
    wider = planned_rules("all.yaml", *OPTIONS, "--set", "mert.distillation_beam=3", cwd=folder)
    assert wider == tuning - {"tune_weights", "translate_tuned"}
    program(folder / "gap.py", "for row in sys.stdin: print(len(row))")
    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == tuning
    (folder / "more text.txt").write_text("b\n")
    output = dry_run()
    modelling = {"language_model_corpus", "report_overlap", "train_feature_model"}
    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == modelling | tuning
    assert "language_model, seed 1, is finished" in output and "train reverse" not in output


def test_a_list_does_not_depend_on_its_batch_and_the_start_chooses_the_models_own_translation(results, monkeypatch):
    plan = selection("all.yaml", *OPTIONS, cwd=results.parents[1]).plan
    parts, sources = decoder_parts(plan, 1), [pair.source for pair in read_pairs(results / "bpe/valid.pairs")]
    monkeypatch.chdir(results)
    with ModelProcess(plan.experiment.machine, 0, 1) as process:
        decoder = NeuralDecoder(parts, Searches(beam=1, samples=20), process)
        together, alone = decoder.lists(sources, sources), [decoder.lists([one], [one])[0] for one in sources]
    for first, second in zip(together, alone, strict=True):
        assert [one.subwords for one in first] == [one.subwords for one in second]
    assert min(map(len, together)) > 5
    start = plain_ensemble(parts, 1).weights
    assert [decoder.ranked(found, start)[0][0] for found in together] == [found[0].subwords for found in together]


def test_distilled_trains_on_each_true_target_and_on_what_mert_makes_of_its_source(results, monkeypatch):
    plan = selection("all.yaml", *OPTIONS, cwd=results.parents[1]).plan
    parts = decoder_parts(plan, 1)
    monkeypatch.chdir(results)
    pairs, data = list(read_pairs(results / "bpe/train.pairs")), results / "distillation/seed-1/binarized"
    sources, targets = sentences(data, "source"), sentences(data, "target")
    assert sources[::2] == sources[1::2] == [pair.source for pair in pairs]
    assert targets[::2] == [pair.target for pair in pairs] != targets[1::2]

    kept = {pair.line for pair in pairs}
    raw = [pair.source for pair in read_pairs(results / "corpus/train.pairs") if pair.line in kept]
    tuned = read_outcome(results / "mert/seed-1/weights.json")
    with ModelProcess(plan.experiment.machine, 0, 1) as process:
        search = NeuralDecoder(parts, tuned.searches, process, is_training_set=True).search_under(tuned.weights)
        expected = [best for (best, _), *_ in search([pair.source for pair in pairs], raw)]
    translated = [pair.target for pair in read_pairs(results / "distillation/seed-1/shard-1-of-1.pairs")]
    assert translated == expected
    usable = [own if 0 < len(own.split()) <= 14 else pair.target for own, pair in zip(translated, pairs, strict=True)]
    assert targets[1::2] == usable

    costs = {row["system"]: row for row in table(results / "cost.tsv")}
    assert float(costs["distilled"]["guide_seconds"]) > float(costs["mert"]["device_seconds"])
    assert "against its teacher" in (results / "report.html").read_text()


def test_an_exported_combination_translates_alike_without_its_results(results, tmp_path):
    folder = shutil.copytree(results.parents[1], tmp_path / "copy")
    export = ["export", "all.yaml", "--system", "mert", "--out", tmp_path / "exported", *settings(WARM)]
    assert "holds no programs" in sgcl(*export, cwd=folder, status=2)
    # Any weights beat this.
    replace_result(
        folder / "results/all", "translations/vanilla/seed-1/valid.txt", "?\n" * 8, [folder / "all.yaml", *OPTIONS]
    )
    sgcl("run", "all.yaml", "mert", *OPTIONS, "--set", "mert.own_features={}", cwd=folder)
    assert "holds your training pairs" in sgcl(*export, cwd=folder)
    assert "`mert` translates" in sgcl("translate", "results/all", *settings(WARM), cwd=folder)
    assert "Exported vanilla" in sgcl("export", "results/all", "--out", "single", *settings(WARM), cwd=folder)
    expected = (folder / "results/all/translations/mert/seed-1/synthetic.txt").read_text()
    shutil.rmtree(folder)

    exported = (tmp_path / "exported").rename(tmp_path / "my model")
    assert {path.suffix for path in exported.rglob("*.*")} == {".json", ".txt", ".npz", ".npy"}
    text = "".join(f"{pair.source}\n" for pair in read_pairs(results / "corpus/synthetic.pairs"))
    assert running.translated(exported, *settings(WARM), text=text) == expected
    (exported / "combination/model-2/weights.npz").write_bytes(b"")
    assert "not as it was exported" in sgcl("translate", exported, status=2)
