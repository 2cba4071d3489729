"""One driver at a time for a results folder, and none while jobs of an earlier one are alive."""

import shutil
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime import locks
from sgcl.workflow.slurm.queue import queued_jobs

DRIVER = "driver"


def take_over(results: Path) -> int:
    """Returns the descriptor of the driver's lock."""
    descriptor = locks.claim(results, DRIVER)
    alive = [f"{name} ({process})" for name, process in locks.running(results).items() if name != DRIVER]
    alive += [f"SLURM job {job} ({description})" for job, description in queued_jobs(results).items()]
    if alive:
        raise UserError(
            f"jobs of an earlier run are still alive in {results}:\n"
            + "".join(f"  {job}\n" for job in alive)
            + "Wait for them, or end them with `kill` or `scancel`, and then run this again. "
            "A training keeps its checkpoints either way."
        )
    return descriptor


def remove_stale_snakemake_locks(results: Path) -> None:
    """What `snakemake --unlock` does. Safe only after `take_over`."""
    shutil.rmtree(results / ".snakemake" / "locks", ignore_errors=True)
