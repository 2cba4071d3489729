"""The user's own features, the settings of features, and the lexical table."""

import math
import sys
from collections import Counter
from itertools import chain

import numpy as np
import pytest
import sacrebleu

from sgcl.config.decoder_parts import DecoderParts, Searches
from sgcl.config.machine import Machine
from sgcl.config.mert import Mert
from sgcl.config.text import Text
from sgcl.corpus.subwords import binarized
from sgcl.corpus.subwords.memory import Memory
from sgcl.errors import UserError
from sgcl.mert.neural_decoder import NeuralDecoder, own_feature, searches_for
from sgcl.metrics.consensus import mean_chrf
from sgcl.nmt.decoding.lexical import LexicalTable
from sgcl.runtime.model_process import ModelProcess
from sgcl.steps.mert import learn_lexicon
from tests.warm import sgcl


def program(path, code):
    path.write_text(f"#!{sys.executable}\nimport sys\n{code}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [("sys.exit(4)", "ended with status 4"), ("print(1)", "1 scores for 2"), ("print('1\\nnan')", "line 2 of its")],
)
def test_a_faulty_own_feature_is_named(tmp_path, code, complaint):
    with pytest.raises(UserError, match=f"mert.own_features.mine: .*{complaint}"):
        own_feature("mine", program(tmp_path / "mine.py", code), [("a", "b")] * 2)


@pytest.mark.parametrize(
    ("setting", "complaint"),
    [
        ("mert.features=[systems, revers]", "Did you mean 'reverse'"),
        ("mert.features=[lexical]", "something must translate"),
        ("mert.monolingual=plain", "add `language_model`"),
        ("mert.own_features.word_count=plain", "that no other feature has"),
        ("mert.own_features.mine=plain", "chmod +x"),
        ("mert.own_features.mine=plan", "there is no file"),
    ],
)
def test_a_slip_in_the_features_is_refused_early(tmp_path, setting, complaint):
    (tmp_path / "plain").touch()
    assert complaint in sgcl("run", "demo", "--set", setting, cwd=tmp_path, status=2)


def test_the_lexical_tables_find_a_known_dictionary_also_in_long_sentences(tmp_path, monkeypatch):
    rng = np.random.default_rng(0)
    meaning = np.array([0, 1, 2, 3, *rng.permutation(np.arange(4, 60))])
    sentences = [np.append(rng.integers(4, 60, size=rng.integers(2, 90)), 2) for _ in range(200)]
    tokens = {"source": np.concatenate(sentences), "target": meaning[np.concatenate(sentences)]}
    monkeypatch.setattr(binarized, "read_side", lambda _, side: (tokens[side], np.array([*map(len, sentences)])))
    monkeypatch.setattr(learn_lexicon, "read_symbols", lambda _, side: [f"{side}{number}" for number in range(60)])
    learn_lexicon.main(tmp_path, tmp_path / "lexicon")
    forward, reverse = (LexicalTable(tmp_path / "lexicon", name, 60) for name in ("lexical", "reverse_lexical"))
    for word in range(4, 60):
        probabilities = np.exp(forward.log_probabilities([word]))
        assert probabilities.sum() == pytest.approx(1, abs=1e-3) and probabilities[meaning[word]] > 0.9
        assert reverse.log_probabilities([meaning[word]]).argmax() == word


def parts_with(settings):
    features = settings.built_in_features(["vanilla"])
    return DecoderParts(checkpoints={"vanilla": "."}, features=features, settings=settings, language="en", text=Text())


def test_a_search_that_dies_is_reported_and_may_be_tried_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine = Machine(interpreter=program(tmp_path / "python", "sys.exit(9)"))
    with ModelProcess(machine, 0, 1) as process, pytest.raises(ChildProcessError, match="the model's process ended"):
        NeuralDecoder(parts_with(Mert()), Searches(beam=1), process)


@pytest.mark.parametrize(
    ("settings", "searches"), [({}, 2), ({"rounds": 2}, 1), ({"rounds": 25}, 3), ({"features": ["systems"]}, 1)]
)
def test_no_search_is_made_twice_nor_more_than_the_rounds_allow(settings, searches):
    assert len(searches_for(parts_with(Mert(**settings)), beam=5).steering) == searches


def test_the_consensus_is_sacrebleus_mean_chrf_against_the_samples():
    rng = np.random.default_rng(0)
    texts = ["", "a", "ab b", *(" ".join(rng.choice(["a", "bé", "abab", "猫"], 9)) for _ in range(20))]
    shares = rng.dirichlet(np.ones(len(texts))) * (np.arange(len(texts)) != 5)
    shares /= shares.sum()
    expected = [[sacrebleu.sentence_chrf(text, [other]).score / 100 for other in texts] @ shares for text in texts]
    assert mean_chrf(texts, shares) == pytest.approx(expected)


def ngrams(sentence):
    return {tuple(sentence[start : start + n]) for n in (1, 2, 3) for start in range(len(sentence) - n + 1)}


def memory_of(pairs):
    sides = [(np.concatenate(side), np.cumsum([0, *map(len, side)])) for side in zip(*pairs, strict=True)]
    return Memory.of(*sides[0], *sides[1])


def test_the_memory_gives_each_piece_the_similarity_of_the_nearest_pair_that_has_it(tmp_path):
    rng = np.random.default_rng(0)
    pairs = [[[*rng.integers(4, 12, rng.integers(8)), 2] for _ in "st"] for _ in range(25)]
    memory_of(pairs).save(tmp_path)
    memory, sources = Memory.load(tmp_path), [ngrams(source) for source, _ in pairs]
    weight = {gram: math.log(26 / count) ** 2 for gram, count in Counter(chain(*sources)).items()}

    def cosine(first, second):
        own, other, both = (sum(weight.get(gram, 0) for gram in grams) for grams in (first, second, first & second))
        return both / math.sqrt(own * other)

    for _ in range(20):
        source, translation = ([*rng.integers(4, 14, 9), 2] for _ in "st")
        near = [(cosine(ngrams(source), own), ngrams(target)) for own, (_, target) in zip(sources, pairs, strict=True)]
        expected = sum(max(value * (gram in grams) for value, grams in near) for gram in ngrams(translation))
        assert memory.pieces(source).total(translation) == pytest.approx(expected)
    assert memory.pieces([99]).total([4, 2]) == 0


def test_a_training_source_does_not_get_its_own_target_from_the_memory():
    memory = memory_of([([4, 5, 2], [14, 2]), ([4, 6, 2], [15, 2]), ([7, 2], [16, 2])])
    assert memory.pieces([4, 5, 2]).total([14]) == pytest.approx(1)
    pieces = memory.pieces([4, 5, 2], is_trained_on=True)
    assert pieces.total([14]) == 0 < pieces.total([15])
