"""What one run hands to its jobs. A queued job reads it here, and so never sees an edit that was made meanwhile."""

import json
import shutil
import sys
import uuid
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple
from urllib.parse import quote, unquote

from sgcl.results import layout
from sgcl.results.records import Job
from sgcl.runtime import locks
from sgcl.runtime.atomic import files_in

if TYPE_CHECKING:
    from sgcl.plan.plan import Plan

_RUNS = f"{layout.JOBS}/runs"


def config_key(module: str = "") -> str:
    """The key by which `sgcl run` and queued jobs name the folder. A Snakefile may load sgcl as several modules."""
    return f"run_folder_{module}" if module else "run_folder"


class RunFolder(NamedTuple):
    results: Path
    name: str

    @classmethod
    def create(cls, plan: "Plan", results: Path | None = None) -> "RunFolder":
        folder = cls(results or plan.folder, uuid.uuid4().hex[:12])
        folder._write(folder.path / "plan.json", plan.model_dump_json())
        return folder

    @classmethod
    def at(cls, path: Path) -> "RunFolder":
        return cls(path.parents[2], path.name)

    @classmethod
    def named_by(cls, config_value: str) -> "RunFolder":
        return cls.at(Path(unquote(config_value)))

    @property
    def path(self) -> Path:
        return self.results / _RUNS / self.name

    def config_argument(self, module: str = "") -> str:
        """Snakemake passes it through a shell and a YAML parser, so it holds no character that either would read."""
        return f"{config_key(module)}={quote(str(self.path))}"

    @property
    def events(self) -> Path:
        """It exists only if `sgcl run` follows this run."""
        return self.path / "events.jsonl"

    def command(self, threads: int) -> list[str]:
        """It runs the job whose settings file follows. -P keeps Python from importing modules of the results folder."""
        return [sys.executable, "-P", "-m", "sgcl.steps.job", str(self.path), str(threads)]

    def plan(self) -> "Plan":
        # Most jobs need no plan, and importing all settings would slow their start.
        from sgcl.plan.plan import Plan

        return Plan.model_validate_json((self.path / "plan.json").read_bytes())

    def begin(self) -> None:
        """Stores the plan in the results folder. A module may have no `onstart`, so each job calls this too."""
        with locks.exclusively(self.results, "provenance"):
            if not (mark := self.path / "begun").exists():
                self.plan().store()
                mark.touch()

    def job(self, name: str) -> Job:
        return Job.model_validate_json((self.path / "jobs" / f"{name}.json").read_bytes())

    def jobs(self) -> list[Job]:
        return [Job.model_validate_json(file.read_bytes()) for file in files_in(self.path / "jobs")]

    def put(self, job: Job) -> None:
        self._write(self.path / "jobs" / f"{job.name}.json", job.model_dump_json())

    def targets(self) -> dict[str, list[str]]:
        return json.loads((self.path / "targets.json").read_bytes())

    def put_targets(self, targets: dict[str, list[str]]) -> None:
        self._write(self.path / "targets.json", json.dumps(targets))

    def remove(self) -> None:
        shutil.rmtree(self.path, ignore_errors=True)

    def _write(self, file: Path, text: str) -> None:
        """No job starts before these files are whole, and none outlasts a power cut."""
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text, encoding="utf-8")


def remove_earlier_runs(results: Path, own: RunFolder | None = None) -> None:
    """Safe only when no other driver or job is alive."""
    for folder in (results / _RUNS).glob("*"):
        if not own or folder.name != own.name:
            shutil.rmtree(folder, ignore_errors=True)
