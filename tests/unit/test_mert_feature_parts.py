"""The user's own features, the settings of features, and the lexical table."""

import sys
from collections import defaultdict

import numpy as np
import pytest
from scipy import sparse

from sgcl.corpus.lexicon import learn_table
from sgcl.errors import UserError
from sgcl.mert.neural_decoder import own_feature
from tests.forked import sgcl


def program(path, code):
    path.write_text(f"#!{sys.executable}\nimport sys\n{code}\n")
    path.chmod(0o755)
    return str(path)


@pytest.mark.parametrize(
    ("code", "complaint"),
    [("sys.exit(4)", "ended with status 4"), ("print(1)", "1 lines for 2"), ("print('1\\nnan')", "line 2 of its")],
)
def test_a_faulty_own_feature_is_named(tmp_path, code, complaint):
    with pytest.raises(UserError, match=f"mert.own_features.mine: .*{complaint}"):
        own_feature("mine", program(tmp_path / "mine.py", code), ["a\tb\n"] * 2)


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


def test_the_lexical_table_equals_a_plain_model_one():
    rng = np.random.default_rng(0)
    pairs = [tuple(rng.integers(size, size=rng.integers(1, 6)).tolist() for size in (7, 9)) for _ in range(30)]
    expected = np.ones((7, 9))
    for _ in range(3):
        counts = defaultdict(float)
        for given, made in pairs:
            for word in made:
                for other in given:
                    counts[other, word] += expected[other, word] / expected[given, word].sum()
        expected = np.array([[counts[other, word] for word in range(9)] for other in range(7)])
        expected /= expected.sum(axis=1, keepdims=True)
    sides = zip(zip(*pairs, strict=True), (7, 9), strict=True)
    given, made = (sparse.csr_matrix([np.bincount(one, minlength=size) * 1.0 for one in side]) for side, size in sides)
    assert learn_table(given, made, iterations=3).toarray() == pytest.approx(expected, abs=1e-4)
