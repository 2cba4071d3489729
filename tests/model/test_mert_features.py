"""Every feature of the system `mert`, through the workflow."""

import json
import shutil
import sys

import numpy as np
import pytest

from sgcl.corpus.binarizing import read_side, read_symbols
from sgcl.corpus.pairs import read_pairs
from sgcl.mert import read_lists
from tests.forked import planned_rules, sgcl
from tests.running import ROOT, TINY, WARM, settings, table

EXPERIMENT = """
extends: demo
systems: [mert]
data: {source: synsrc, target: syntgt, synthetic: {train: 300, valid: 8, test: 4}}
mert:
  features: [vanilla, reverse, language_model, lexical, word_count, subword_count, unknown_count]
  monolingual: more text.txt
  own_features: {length_gap: gap.py}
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
    others = ["Lexical0", "ReverseLexical0", "WordCount0", "SubwordCount0", "UnknownCount0", "LengthGap0"]
    assert lists.labels == models + others
    column = dict(zip(lists.labels, lists.features.T, strict=True))
    sources = [pair.source for pair in read_pairs(results / "corpus/synthetic.pairs")]
    gaps = [len(text) - len(sources[sentence]) for sentence, text in zip(lists.sentences, lists.texts, strict=True)]
    assert column["LengthGap0"].tolist() == gaps
    assert column["VanillaPerWord0"] == pytest.approx(column["Vanilla0"] / (column["SubwordCount0"] + 1), abs=1e-4)
    assert (lists.features[:, :8] < 0).all()


def test_the_weighted_sum_of_forced_scores_is_the_searchs_score(results, model_python):
    weights = {"vanilla": 0.7, "language_model": 0.2, "lexical": 0.3, "word_count": 1.5, "subword_count": 0.4}
    weights["unknown_count"] = 12
    script = ROOT / "tests/model/scripts/check_steering.py"
    unknown = []
    for changes in ({}, {"unknown_count": -1}, {"vanilla": 0, "unknown_count": 0}):
        answers = json.loads(model_python(script, results, json.dumps(weights | changes)).splitlines()[-1])
        forced, subwords = np.array(answers["forced"]), [text.split() for text in answers["candidates"]]
        assert forced @ list((weights | changes).values()) == pytest.approx(answers["searched"], abs=2e-3)
        counts = [[sum(not one.endswith("@@") for one in row), len(row), row.count("<unk>")] for row in subwords]
        assert forced[:, 3:].tolist() == counts and len(counts) == 8 * 4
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

    def dry_run():
        return sgcl("run", "all.yaml", "--dry-run", *OPTIONS, cwd=folder)

    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == set()
    program(folder / "gap.py", "for row in sys.stdin: print(len(row))")
    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == tuning
    (folder / "more text.txt").write_text("b\n")
    output = dry_run()
    assert planned_rules("all.yaml", *OPTIONS, cwd=folder) == {"language_model_corpus", "train_feature_model", *tuning}
    assert "language_model, seed 1, is finished" in output and "train reverse" not in output
