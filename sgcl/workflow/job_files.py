"""`settings` and `step`, by which a rule tells its job what to do. Between them they describe it as a `Job`.

Each takes values by name, or dictionaries of them. A function of the wildcards may stand for a value or a dictionary.
"""

import json
import os
import re
import shlex
import time
from collections.abc import Callable, Iterable
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic_core import to_jsonable_python

from sgcl.config.machine import Machine
from sgcl.plan.run_folder import RunFolder
from sgcl.results import layout, store
from sgcl.results.latest import LatestRecords, date_before
from sgcl.results.layout import Run
from sgcl.results.records import Job, Records
from sgcl.workflow.adapter.workflow import Snakemake, depending_on_part

# These arguments of `step` describe the job. All others are options of the step's `main`.
_OF_JOB = ["revision", "in_model_environment", "keeps_earlier_outputs", "has_twins", "own_files", "implied"]
_OF_JOB += ["engines_to_try"]


def one_of(names: Iterable[str]) -> str:
    """A wildcard's constraint. Without names, nothing matches it."""
    return "|".join(map(re.escape, sorted(names))) or "(?!)"


def seed_in(wildcards: Any) -> int:
    return layout.seed_of(wildcards.get("seed") or wildcards.scope)


def run_in(wildcards: Any) -> Run:
    return Run(wildcards.system, seed_in(wildcards))


def inside(path: str) -> str:
    """An input that may lie in another rule's output folder. Only a change of this part makes the job stale."""
    folder = path.partition("/")[0]
    return depending_on_part(folder, path) if folder in (layout.BINARIZED, layout.START) else path


class Step:
    """A rule's `params.step`. It gives the command. Snakemake ignores changes of one that depends on `threads`."""

    def __init__(self, run: RunFolder, module: str, options: Callable[[Any], dict[str, Any]]) -> None:
        self._run, self.module, self.options = run, module, options

    def __call__(self, wildcards: Any, threads: int) -> str:
        return shlex.join(self._run.command(threads))


class JobFiles:
    def __init__(self, snakemake: Snakemake, run: RunFolder, machine: Machine) -> None:
        self._snakemake, self._run = snakemake, run
        # The model environment cannot look up the default cache.
        self._machine = machine.model_copy(update={"cache": str(machine.cache_folder)})
        self._records, self._is_describing = Records(run.results, machine.cache_folder), False
        self._in_place: list[Job] = []

    def step(self, module: str, *parts: Any, **options: Any) -> Step:
        """The module below `sgcl.steps` that does the work, with options that decide no result."""
        return Step(self._run, module, _merged(parts, options))

    def settings(self, *parts: Any, **values: Any) -> Callable[[Any], Any]:
        """An input with all that decides the outputs beside the other inputs. It is new if the job must run."""
        settings_of = _merged(parts, values)

        def settings_file(wildcards: Any) -> Any:
            # Describing a job expands all its inputs, and so comes back here.
            if self._is_describing:
                return []
            self._is_describing = True
            try:
                job = self._describe(settings_file, wildcards, settings_of(wildcards))
            finally:
                self._is_describing = False
            is_current = self._note(job) if self._snakemake.is_driver else True
            if any((self._run.results / path).exists() for path in job.output_paths):
                self._in_place.append(job)
            return self._snakemake.ancient(job.settings_file) if is_current else job.settings_file

        return settings_file

    def keep_outputs(self, pending: list[Job]) -> None:
        for job in pending:
            store.keep(self._records, job, is_pending=True)

    def restore_outputs(self) -> None:
        """Those that Snakemake has deleted for a job which then failed or was stopped."""
        for job in self._in_place:
            store.restore(self._run.results, job)
            store.discard_intermediates(self._run.results, job)

    def _describe(self, settings_file: Callable, wildcards: Any, settings: dict[str, Any]) -> Job:
        declared = self._snakemake.declared_job(settings_file, wildcards)
        step = declared.pop("step")
        options = step.options(wildcards)
        return Job(
            **declared,
            **{key: options.pop(key) for key in _OF_JOB if key in options},
            step=step.module,
            settings=settings,
            options=options,
            machine=self._machine,
        )

    @cached_property
    def _latest(self) -> LatestRecords:
        latest = LatestRecords(self._records)
        latest.order_file_times()
        return latest

    def _note(self, job: Job) -> bool:
        """Writes the job's files, and tells whether its outputs are current."""
        results = self._run.results
        outputs = [results / path for path in job.output_paths if (results / path).exists()]
        # A receipt does not show that the cache still has its file, which these targets are asked to make sure of.
        is_current = self._latest.fits(job) if job.is_recorded else not {"fetch", "download"} & self._snakemake.targets
        is_current &= not job.forced
        if not self._snakemake.is_dry_run:
            store.set_damaged_model_aside(self._records, job)
            store.keep(self._records, job)
        self._run.put(job)
        # Snakemake passes over a newer input whose content it knows.
        content = {"name": job.name, "settings": job.settings} | ({} if is_current else {"asked_at": time.time()})
        _write(results / job.settings_file, json.dumps(content, indent=2, ensure_ascii=False))
        for output in () if is_current else outputs:
            date_before(output, results / job.settings_file)
        return is_current


def _merged(parts: tuple[Any, ...], values: dict[str, Any]) -> Callable[[Any], dict[str, Any]]:
    def for_job(wildcards: Any) -> dict[str, Any]:
        def resolved(value: Any) -> Any:
            return value(wildcards) if callable(value) else value

        found = {key: resolved(value) for part in [*map(resolved, parts), values] for key, value in part.items()}
        return to_jsonable_python(found)

    return for_job


def _write(file: Path, text: str) -> None:
    """A job of another run may be reading it. It need not outlast a power cut, and syncing hundreds takes seconds."""
    file.parent.mkdir(parents=True, exist_ok=True)
    (aside := file.with_suffix(f".{os.getpid()}")).write_text(text, encoding="utf-8")
    os.replace(aside, file)  # noqa: PTH105
