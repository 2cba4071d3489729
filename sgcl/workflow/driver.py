"""What a driver does before its first job. There is one at a time, and none while jobs of an earlier one are alive."""

import sys
from pathlib import Path

from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.replacements import replacement_notice
from sgcl.plan.targets import Selection
from sgcl.plan.upgrade import upgrade
from sgcl.results.provenance import store_provenance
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


def announce(selection: Selection) -> None:
    """Says what will happen to finished models, or refuses the run."""
    notices = [replacement_notice(selection.plan, selection.freshness, job) for job in selection.pending]
    for notice in filter(None, [_correction_notice(selection), *notices]):
        print(f"notice: {notice}", file=sys.stderr, flush=True)


def _correction_notice(selection: Selection) -> str | None:
    earlier = ((job, record) for job in selection.pending for record in selection.freshness.records.of(job.name)[:1])
    sentences = dict.fromkeys(
        text for job, record in earlier if record.job.revision < job.revision for text in job.corrections
    )
    if not sentences:
        return None
    consequence = "Models are trained again only if their corpus comes out different, and the old ones stay usable."
    return " ".join(
        ["this version corrects steps that made these results, so they run again.", *sentences, consequence]
    )


def begin(plan: Plan) -> None:
    """From here on, the folder's latest run is this one."""
    upgrade(plan)
    store_provenance(plan.folder, plan.experiment, plan.checksums, plan.origins)
