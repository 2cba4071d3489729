"""The benchmarks take too long to run here, but must keep up with the names that they import."""

import importlib

import pytest

from tests.running import ROOT

# The first two run in the model environment, and the recipe's scripts do their work when they are imported.
LEFT_OUT = "probe", "gpu_operators", "score", "generate"
SCRIPTS = [path for path in sorted(ROOT.glob("benchmarks/**/*.py")) if path.stem not in LEFT_OUT]


@pytest.mark.parametrize("script", SCRIPTS, ids=lambda path: path.stem)
def test_a_benchmark_imports_and_says_what_it_measures(script, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "benchmarks")
    assert importlib.import_module(".".join(script.relative_to(ROOT).with_suffix("").parts)).__doc__
