import os
import shlex
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import interpreter_for

HERE = Path(__file__).parent


@pytest.fixture(scope="session", autouse=True)
def cluster():
    # pytest's own folders make a socket's path too long.
    folder = Path(tempfile.mkdtemp(prefix="slurm-"))
    subprocess.run([HERE / "cluster.sh", "start", folder], check=True)
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        patch.setenv("PATH", str(folder / "bin"), prepend=os.pathsep)
        yield
    subprocess.run([HERE / "cluster.sh", "stop", folder], check=True)
    shutil.rmtree(folder)


@pytest.fixture
def profile(tmp_path):
    """Writes the shipped profile with a site filled in, as a user does, and with quick status checks."""

    def write(site, options=()):
        content = YAML().load(bundle.PROFILES / "slurm/config.yaml")
        content["default-resources"].update(site)
        quick = {"slurm-init-seconds-before-status-checks": 1, "seconds-between-status-checks": 1, "latency-wait": 5}
        content.update(quick | dict(options))
        (tmp_path / "site").mkdir(exist_ok=True)
        YAML().dump(content, tmp_path / "site/config.yaml")
        return tmp_path / "site"

    return write


@pytest.fixture
def stand_in(tmp_path):
    """An interpreter whose notes go to notes.jsonl beside it."""
    words = [sys.executable, HERE / "stand_in_interpreter.py", tmp_path / "notes.jsonl", interpreter_for(Machine())]
    (tmp_path / "python").write_text(f'#!/bin/sh\nexec {shlex.join(map(str, words))} "$@"\n')
    (tmp_path / "python").chmod(0o755)
    return tmp_path / "python"
