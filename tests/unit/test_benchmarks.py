"""The benchmarks take too long to run here, but must keep up with the names that they import."""

import importlib

import pytest

from tests.running import ROOT

# The probe runs in the model environment, and the recipe's scripts do their work when they are imported.
SCRIPTS = [path for path in sorted(ROOT.glob("benchmarks/**/*.py")) if path.stem not in ("probe", "score", "generate")]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_benchmark_imports_and_says_what_it_measures(script, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    assert importlib.import_module(".".join(script.relative_to(ROOT).with_suffix("").parts)).__doc__
