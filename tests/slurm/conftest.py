import re
import shlex
import shutil
import subprocess
import sys
import tempfile
import threading
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.runtime.model_environment import interpreter_for

HERE = Path(__file__).parent


class Cluster:
    def __init__(self, folder):
        self._folder, self._jobs, self._asking = folder, {}, threading.Lock()

    def do(self, action):
        subprocess.run([HERE / "cluster.sh", action, self._folder], check=True)

    def note_jobs(self):
        """SLURM forgets a job five minutes after its end."""
        with self._asking:
            answer = subprocess.run(["scontrol", "--oneliner", "show", "job"], capture_output=True, text=True)
            for job in (dict(re.findall(r"(?:^| )([\w/]+)=(\S*)", row)) for row in answer.stdout.splitlines()):
                job["rule"], _, job["wildcards"] = job.get("Comment", "").removeprefix("rule_").partition("_wildcards_")
                self._jobs |= {int(job["JobId"]): job} if job["wildcards"] else {}

    def jobs_of(self, folder):
        """What SLURM has told of the jobs that a driver submitted from a folder, oldest first."""
        self.note_jobs()
        return [job for _, job in sorted(self._jobs.items()) if f"{folder}/" in job["StdOut"]]

    def trainings(self, folder, system):
        return [job for job in self.jobs_of(folder) if job["wildcards"].startswith(f"train_{system}_")]


@pytest.fixture(scope="session", autouse=True)
def cluster():
    # pytest's own folders make a socket's path too long.
    folder, is_over = Path(tempfile.mkdtemp(prefix="slurm-")), threading.Event()
    (cluster := Cluster(folder)).do("start")

    def keep_noting():
        while not is_over.wait(60):
            cluster.note_jobs()

    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("SLURM_CONF", str(folder / "slurm.conf"))
        threading.Thread(target=keep_noting, daemon=True).start()
        yield cluster
        is_over.set()
    cluster.do("stop")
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
