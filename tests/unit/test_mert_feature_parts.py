"""The user's own features, the settings of features, and the lexical table."""

import sys

import numpy as np
import pytest

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.config.mert import Feature, Mert
from sgcl.config.text import Text
from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.errors import UserError
from sgcl.mert.neural_decoder import NeuralDecoder, own_feature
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
    monkeypatch.setattr(learn_lexicon, "read_side", lambda _, side: (tokens[side], np.array([*map(len, sentences)])))
    monkeypatch.setattr(learn_lexicon, "read_symbols", lambda _, side: [f"{side}{number}" for number in range(60)])
    learn_lexicon.main(tmp_path, tmp_path / "lexicon")
    forward, reverse = (LexicalTable(tmp_path / "lexicon", name, 60) for name in ("lexical", "reverse_lexical"))
    for word in range(4, 60):
        probabilities = np.exp(forward.log_probabilities([word]))
        assert probabilities.sum() == pytest.approx(1, abs=1e-3) and probabilities[meaning[word]] > 0.9
        assert reverse.log_probabilities([meaning[word]]).argmax() == word


def parts_with(settings):
    return DecoderParts(
        checkpoints={}, lexicon=None, features=[Feature("vanilla")], settings=settings, language="en", text=Text()
    )


def test_the_rounds_share_a_process_and_score_each_candidate_once(tmp_path, monkeypatch):
    events = []

    class Search:
        def ask(self, method, sources=(), weights=None, candidates=(), parts=None):
            events.extend(["load"] * bool(parts))
            events.extend(text for _, text in candidates)
            if method == "find":
                return [[0, "a@@ a"], [0, "b" if weights["Vanilla0"] > 0 else "ccc"]]
            return [[sentence, text.replace("@@ ", ""), [-len(text)]] for sentence, text in candidates]

    code = f"for row in sys.stdin: print(len(row)); open({str(tmp_path / 'seen')!r}, 'a').write(row)"
    parts, known = parts_with(Mert(own_features={"own": program(tmp_path / "own", code)})), {}
    write_pairs(corpus := tmp_path / "corpus", [Pair(1, "s", "t")])
    decoder = NeuralDecoder(parts, Search())
    *_, last = (decoder.decode(corpus, corpus, np.array([sign, 0.0]), known) for sign in (1, 1, -1))
    assert events == ["load", "a@@ a", "b", "ccc"]
    assert (tmp_path / "seen").read_text() == "s\taa\ns\tb\ns\tccc\n"
    assert (last.texts, last.features.tolist()) == (["aa", "ccc"], [[-5, 5], [-3, 6]])


def test_a_search_that_dies_is_reported_and_may_be_tried_again(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    machine = Machine(interpreter=program(tmp_path / "python", "sys.exit(9)"))
    write_pairs(corpus := tmp_path / "corpus", [Pair(1, "s", "t")])
    with ModelProcess(machine, 0, 1) as process, pytest.raises(ChildProcessError, match="the model's process ended"):
        NeuralDecoder(parts_with(Mert()), process).decode(corpus, corpus, np.ones(1))
