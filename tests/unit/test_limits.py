"""Settings and k-best lists past a limit are refused. The limits of corpora are tested with their readers."""

import pytest

from sgcl.config.files.layers import parse_yaml
from sgcl.config.files.loading import load_experiment
from sgcl.errors import UserError
from sgcl.mert import read_lists
from sgcl.metrics.statistics import TerStatistics

SETTINGS = [
    ("a0: &a0 [x, x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}, *a{n}]\n" for n in range(25)), "20,000 values"),
    ("a0: &a0 [x]\n" + "".join(f"a{n + 1}: &a{n + 1} [*a{n}]\n" for n in range(50)), "nested deeper"),
    ("seeds: " + "[" * 100 + "]" * 100, "line 2: the settings are nested deeper"),
    ("seeds: &loop [*loop]", "refers to the value that it is part of"),
    ("seeds: " + "9" * 5000, "a value cannot be read"),
    (f"seeds: {list(range(101))}", "line 2: seeds: has 101 entries, and the limit is 100"),
    (f"seeds: {list(range(100))}\nsystems: {['fixed'] * 11}", "the seeds times the systems"),
    ("data: {source: a, target: b, synthetic: {train: 1e12}}", "data.synthetic.train: is past the limit"),
]


@pytest.mark.parametrize(("text", "message"), SETTINGS, ids=[message for _, message in SETTINGS])
def test_settings_past_a_limit(tmp_path, text, message):
    (tmp_path / "a.yaml").write_text(f"extends: demo\n{text}")
    with pytest.raises(UserError, match=message):
        load_experiment([tmp_path / "a.yaml"], [])


def test_ordinary_aliases_work():
    assert parse_yaml("a: &a {x: 1}\nb: {<<: *a, y: '4.000'}", "file")["b"] == {"x": 1, "y": "4.000"}


def test_lists_past_a_limit(tmp_path):
    (tmp_path / "a").write_text(f"H-0\t-1\ta\nH-{'9' * 5000}\t-1\tb\n")
    with pytest.raises(UserError, match="line 2: the sentence number is longer"):
        read_lists(tmp_path / "a")
    with pytest.raises(UserError, match="the limit for TER is 1,000"):
        TerStatistics("13a", "en", lowercase=False)(["a " * 1001], [("a",)])
