"""The jobs behind the targets that users ask for, and which of them are not done."""

import re
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path

from sgcl import bundle
from sgcl.errors import UserError, suggestion
from sgcl.migrations.folders import records_of
from sgcl.plan.graph import Graph, graph_of, jobs_of
from sgcl.plan.plan import Plan
from sgcl.results.freshness import Freshness
from sgcl.results.records import Job

WAITS = "an earlier job runs first"


def freshness_of(plan: Plan) -> Freshness:
    return Freshness(jobs_of(plan), records_of(plan))


class Selection:
    """A target is one of `bundle.TARGETS`, a rule, or a file or folder of the results.

    `pending` foretells where a run has work to do. Snakemake may start more jobs, which then return at once.
    """

    def __init__(self, plan: Plan, targets: Sequence[str] = (), graph: Graph | None = None) -> None:
        self.plan, self.targets, self._graph = plan, list(targets or ["all"]), graph or graph_of(plan)
        # A file may be of a seed, a shard or a ranking that no named target has.
        if others := [
            _declared(target) for target in self.targets if not (target in bundle.TARGETS or self._outputs_of(target))
        ]:
            with suppress(UserError):
                self._graph = graph_of(plan, others)
        self.freshness = Freshness(self._graph.jobs, records_of(plan))
        self.paths = [path for target in self.targets for path in self.paths_of(target)]
        last = [job for job in self._graph.jobs if job.rule == "report" and "report" in self.targets]
        self.jobs = [*self.freshness.leading_to(self.paths), *last]
        self.pending = [*self.freshness.pending(self.paths), *last]

    def upstream(self, job: Job) -> list[Job]:
        return self.freshness.makers([*job.after, *job.input_paths])

    def reason(self, job: Job) -> str:
        """Why a pending job is to run. A changed setting is named only at the job that takes it."""
        is_same = any(record.has_settings_of(job) for record in self.freshness.records.of(job.name)[:1])
        waits = not all(map(self.freshness.record, self.freshness.makers(job.input_paths)))
        return WAITS if is_same and waits else self.freshness.reason(job)

    def paths_of(self, target: str) -> list[str]:
        """As the rules declare them."""
        if (paths := self._outputs_of(target)) or target in bundle.TARGETS:
            return paths
        outputs = [path for job in self._graph.jobs for path in job.output_paths]
        hint = suggestion(target, outputs if "/" in target or "." in target else bundle.TARGETS)
        raise UserError(f"there is no target '{target}'.{hint if len(hint) < 200 else ''}")

    def _outputs_of(self, target: str) -> list[str]:
        if target in bundle.TARGETS:
            return self._graph.targets.get(target, [])
        return [
            path
            for job in self._graph.jobs
            for path in job.output_paths
            if job.rule == target or f"{path}/".startswith(f"{target}/") or target.startswith(f"{path}/")
        ]


def within(folder: Path, target: str, here: Path) -> str:
    """A file may be named from `here`, as the shell completes it, or from the results folder."""
    path = (here / target).resolve()
    if "/" in target and path.is_relative_to(folder.resolve()):
        return str(path.relative_to(folder.resolve()))
    return str(Path(target))


def _declared(target: str) -> str:
    """No rule has a model's whole folder as its output."""
    return f"{model[0]}/weights" if (model := re.match(r"models/[^/]+/seed-\d+", target)) else target
