"""`python -m sgcl.steps.job FILE THREADS` runs the job in FILE, unless its record shows that it is done."""

import inspect
import logging
import os
import resource
import sys
import time
from pathlib import Path

from pydantic import TypeAdapter

from sgcl.errors import UserError
from sgcl.results.records import Job, Records, Usage
from sgcl.runtime.checksums import checksum
from sgcl.runtime.logs import messages, run_logged
from sgcl.runtime.progress import SNAPSHOT_VARIABLE
from sgcl.steps import main_of

log = logging.getLogger("sgcl")
_LAUNCHED = "--in-model-environment"


def run(job: Job, threads: int) -> None:
    """Runs the step in this interpreter and this folder, and then records what made its outputs."""
    # An empty snapshot tells the driver that the job has left the queue.
    log.debug("")
    if not job.is_recorded:
        _call_step(job, threads)
        return
    records = Records(Path(), job.machine.cache_folder)
    if not job.forced and records.reuse(job):
        return
    _try_engines(job)
    inputs, started = records.inputs_of(job), time.monotonic()
    _require_planned_files(job)
    records.set_aside(job)
    _call_step(job, threads)
    _require_planned_files(job)
    peak = max(resource.getrusage(who).ru_maxrss for who in (resource.RUSAGE_SELF, resource.RUSAGE_CHILDREN))
    usage = Usage(seconds=time.monotonic() - started, cpu_seconds=sum(os.times()[:4]), peak_mb=peak / 1024)
    records.store(records.describe(job, inputs, usage, messages(Path(job.log), "warning")))


def _call_step(job: Job, threads: int) -> None:
    main = main_of(job.step)
    given = (
        {"threads": threads, "machine": job.machine, "cache": job.machine.cache_folder}
        | job.settings
        | job.inputs
        | job.outputs
        | job.options
        | job.shown
    )
    taken = (one for one in inspect.signature(main).parameters.values() if one.name in given)
    main(**{one.name: TypeAdapter(one.annotation).validate_python(given[one.name]) for one in taken})


def _try_engines(job: Job) -> None:
    """Before a training on a GPU, so that the decoding after it cannot be the first to meet a fault."""
    for engine in job.options.get("engines_to_try", []) if job.options.get("gpus") else []:
        from sgcl.nmt.decoding.ct2_trial import require_ctranslate2

        require_ctranslate2(engine, job.options["gpus"])


def _require_planned_files(job: Job) -> None:
    """A job may wait in a queue for days, and its record must not name other contents than it read."""
    for file, planned in job.own_files.items():
        if checksum(Path(file), job.machine.cache_folder) != planned:
            raise UserError(f"{file} was changed after this run began. Run the experiment again.")


def _launch_unless_done(job: Job, arguments: list[str]) -> None:
    from sgcl.runtime.launch import launch

    if job.forced or not Records(Path(), job.machine.cache_folder).reuse(job):
        launch(job.machine, job.options.get("gpus", 0), ["-m", "sgcl.steps.job", *arguments, _LAUNCHED])


def main(arguments: list[str]) -> int:
    job = Job.model_validate_json(Path(arguments[0]).read_bytes())
    os.environ[SNAPSHOT_VARIABLE] = str(Path(job.snapshot).absolute())
    if job.in_model_environment and _LAUNCHED not in arguments:
        return run_logged(Path(job.log), lambda: _launch_unless_done(job, arguments), capture_output=False)
    return run_logged(Path(job.log), lambda: run(job, int(arguments[1])))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1:]))
