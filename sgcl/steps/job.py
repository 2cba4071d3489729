"""`python -m sgcl.steps.job RUN THREADS SETTINGS` runs one job of a run, unless its record shows that it is done."""

import gc
import inspect
import logging
import os
import resource
import sys
import time
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter

from sgcl.errors import UserError
from sgcl.plan.run_folder import RunFolder
from sgcl.results import store
from sgcl.results.kept_models import kept_model
from sgcl.results.records import Job, Records, Usage
from sgcl.runtime.atomic import read_json
from sgcl.runtime.checksums import checksum
from sgcl.runtime.logs import messages, run_logged
from sgcl.runtime.progress import SNAPSHOT_VARIABLE
from sgcl.runtime.tables import write_table
from sgcl.steps import main_of

log = logging.getLogger("sgcl")
_LAUNCHED = "--in-model-environment"


def run(job: Job, threads: int) -> None:
    """Runs the step in this interpreter and this folder, and then records what made its outputs."""
    if not job.is_recorded:
        call_step(job, threads)
        return
    records = Records(Path(), job.machine.cache_folder)
    _try_engines(job)
    inputs, started = records.inputs_of(job), time.monotonic()
    _require_planned_files(job)
    records.set_aside(job)
    call_step(job, threads)
    _require_planned_files(job)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    usage = Usage(seconds=time.monotonic() - started, cpu_seconds=sum(os.times()[:4]), peak_mb=peak / 1024)
    store.renew(Path(), job)
    records.store(records.describe(job, inputs, usage, messages(Path(job.log), "warning")))
    row = {"s": round(usage.seconds, 2), "cpu_time": round(usage.cpu_seconds, 2), "max_rss": round(usage.peak_mb)}
    write_table(Path(job.benchmark), list(row), [row])


def call_step(job: Job, threads: int) -> None:
    main = main_of(job.step)
    parameters = inspect.signature(main).parameters
    if unknown := job.arguments.keys() - parameters.keys():
        raise TypeError(f"the step {job.step} takes no {', '.join(sorted(unknown))}")
    # A rule's input may be a list without any file.
    offered: dict[str, Any] = {name: [] for name, one in parameters.items() if get_origin(one.annotation) is list}
    offered |= {"threads": threads, "gpus": job.gpus, "machine": job.machine, "cache": job.machine.cache_folder}
    offered |= job.outputs
    if "kept_model" in parameters:
        offered["kept_model"] = kept_model(job, Path())
    given = {name: value for name, value in offered.items() if name in parameters} | job.arguments
    main(**{name: _parsed(parameters[name].annotation, value) for name, value in given.items()})


def _parsed(kind: Any, value: Any) -> Any:
    """A rule gives a file that may be absent as a list of at most one."""
    is_single = kind in (Path, Path | None) and isinstance(value, list)
    return TypeAdapter(kind).validate_python(value[0] if is_single else value)


def _try_engines(job: Job) -> None:
    """Before a training on a GPU, so that the decoding after it cannot be the first to meet a fault."""
    for engine in job.engines_to_try:
        from sgcl.nmt.decoding.ct2_trial import require_ctranslate2

        require_ctranslate2(engine, job.gpus)


def _require_planned_files(job: Job) -> None:
    """A job may wait in a queue for days, and its record must not name other contents than it read."""
    for file, planned in job.own_files.items():
        if checksum(Path(file), job.machine.cache_folder) != planned:
            raise UserError(f"{file} was changed after this run began. Run the experiment again.")


def _start(folder: RunFolder, job: Job, arguments: list[str]) -> None:
    # An empty snapshot tells the driver that the job has left the queue.
    log.debug("")
    if job.is_recorded:
        folder.begin()
    if store.reuse(Path(), job):
        log.info("was done before, with the same settings and inputs")
        return
    if job.in_model_environment:
        from sgcl.runtime.launch import launch

        launch(job.machine, job.gpus, ["-m", "sgcl.steps.job", *arguments, _LAUNCHED])
    # Looking for garbage would take a sixth of some steps. A model's garbage is large, so it keeps Python's pace.
    gc.set_threshold(100_000)
    run(job, int(arguments[1]))


def main(arguments: list[str]) -> int:
    folder, settings_file = RunFolder.at(Path(arguments[0])), Path(arguments[2]).absolute()
    frozen = read_json(settings_file)
    job = folder.job(frozen["name"]).model_copy(update={"settings": frozen["settings"]})
    os.chdir(folder.results)
    os.environ[SNAPSHOT_VARIABLE] = str(Path(job.snapshot).absolute())
    if _LAUNCHED in arguments:
        return run_logged(Path(job.log), lambda: run(job, int(arguments[1])))
    words = [*arguments[:2], str(settings_file)]
    return run_logged(Path(job.log), lambda: _start(folder, job, words), capture_output=not job.in_model_environment)


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
