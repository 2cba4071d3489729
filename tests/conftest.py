import os
from pathlib import Path

import pytest
from filelock import FileLock
from hypothesis import settings

from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import process_variables
from tests.running import ROOT, SNAKEMAKE, WARM_PYTHON, command, warm_server

# Each of thousands of steps would otherwise compile sgcl anew.
os.environ.pop("PYTHONDONTWRITEBYTECODE", None)
settings.register_profile("seeded", derandomize=True, deadline=None, database=None, max_examples=60)
settings.load_profile("seeded")

SLOW_FILES = [
    f"test_{name}"
    for name in ("demo", "training", "fine_tuning", "manual", "released", "interruptions", "systems", "any_history")
]


def pytest_collection_modifyitems(items):
    """The slowest files go first, so that no worker is left alone with one at the end."""
    items.sort(key=lambda item: SLOW_FILES.index(item.path.stem) if item.path.stem in SLOW_FILES else len(SLOW_FILES))


@pytest.fixture(scope="session")
def shared_data():
    folder = Path(__file__).resolve().parents[2] / "shared" / "data"
    if not folder.is_dir():
        pytest.skip("the real corpora in ../shared/data are absent")
    return folder


@pytest.fixture(scope="session")
def warm_python():
    """Lets `WARM_PYTHON` be called."""
    with warm_server():
        yield


@pytest.fixture(scope="session")
def model_python(warm_python):
    """Runs a command line of the model environment's Python."""
    variables = process_variables(Machine().cache_folder)

    def run(*words, env=None, **options):
        return command(WARM_PYTHON, *words, env=variables | (env or {}), **options)

    return run


@pytest.fixture(scope="session")
def finished_demo(tmp_path_factory, worker_id):
    """The results and output of plain Snakemake with no config file. It runs once for all workers, so copy it."""
    own = tmp_path_factory.getbasetemp()
    folder = (own if worker_id == "master" else own.parent) / "finished-demo"
    folder.mkdir(exist_ok=True)
    with FileLock(folder / "lock"):
        if not (output := folder / "output.txt").exists():
            output.write_text(command(SNAKEMAKE, "--snakefile", ROOT / "Snakefile", "--cores", 2, cwd=folder))
    return folder / "results" / "demo", output.read_text()
