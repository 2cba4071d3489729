"""What one run hands to its jobs. A queued job reads it here, and so never sees an edit that was made meanwhile."""

import os
import shutil
import uuid
from pathlib import Path
from typing import NamedTuple
from urllib.parse import quote, unquote

from sgcl.plan.plan import Plan
from sgcl.results.records import Job
from sgcl.runtime.atomic import write_lines

# The config key by which `sgcl run` and queued jobs name the folder.
CONFIG_KEY = "run_folder"
_RUNS = ".snakemake/runs"


class RunFolder(NamedTuple):
    results: Path
    name: str

    @classmethod
    def create(cls, plan: Plan) -> "RunFolder":
        folder = cls(plan.folder, uuid.uuid4().hex[:12])
        write_lines(folder.path / "plan.json", [plan.model_dump_json()])
        return folder

    @classmethod
    def named_by(cls, config_value: str) -> "RunFolder":
        path = Path(unquote(config_value))
        return cls(path.parents[2], path.name)

    @property
    def path(self) -> Path:
        return self.results / _RUNS / self.name

    @property
    def config_argument(self) -> str:
        """Snakemake passes it through a shell and a YAML parser, so it holds no character that either would read."""
        return f"{CONFIG_KEY}={quote(str(self.path))}"

    @property
    def events(self) -> Path:
        """It exists only if `sgcl run` follows this run."""
        return self.path / "events.jsonl"

    def plan(self) -> Plan:
        return Plan.model_validate_json((self.path / "plan.json").read_bytes())

    def job_file(self, job: str) -> str:
        return f"{_RUNS}/{self.name}/jobs/{job}.json"

    def mark(self, rule: str, job: str) -> str:
        return f"{_RUNS}/{self.name}/{rule}/{job}.done"

    def job(self, name: str) -> Job:
        return Job.model_validate_json((self.results / self.job_file(name)).read_bytes())

    def put(self, job: Job, is_done: bool = False) -> None:
        """Snakemake runs a job that is done only if the user forces it."""
        self.update(job.model_copy(update={"forced": is_done}))
        if is_done:
            mark = self.results / self.mark(job.rule, job.name)
            mark.parent.mkdir(parents=True, exist_ok=True)
            mark.touch()
            # Snakemake would run a job whose inputs are newer than its mark or its benchmark file.
            os.utime(mark, (1, 1))

    def update(self, job: Job) -> None:
        file = self.results / self.job_file(job.name)
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(job.model_dump_json(), encoding="utf-8")

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)


def remove_earlier_runs(results: Path, own: RunFolder | None = None) -> None:
    """Safe only when no other driver or job is alive."""
    for folder in (results / _RUNS).glob("*"):
        if not own or folder.name != own.name:
            shutil.rmtree(folder, ignore_errors=True)
