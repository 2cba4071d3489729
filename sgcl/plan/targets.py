"""From the names that users ask for to the jobs that must run."""

import re
from collections.abc import Sequence
from pathlib import Path

from sgcl import bundle
from sgcl.errors import UserError, suggestion
from sgcl.migrations.folders import records_of
from sgcl.plan.jobs import evaluation, jobs_of, pretrained, text, training
from sgcl.plan.ordering import RECOVERY
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.layout import Run
from sgcl.results.records import Job

WAITS = "an earlier job runs first"


def freshness_of(plan: Plan) -> Freshness:
    return Freshness(jobs_of(plan), records_of(plan))


class Selection:
    """The jobs behind some targets. A target is one of `bundle.TARGETS`, a rule or an output file."""

    def __init__(self, plan: Plan, targets: Sequence[str] = ()) -> None:
        self.plan, targets = plan, list(targets or ["all"])
        self._all = _jobs_for(plan, targets)
        self.freshness = Freshness(self._all, records_of(plan))
        self.paths = [path for target in targets for path in self.paths_of(target)]
        self._read_test_sets_first()
        last = [evaluation.partial_report(plan, self.paths)] if "report" in targets else []
        self.jobs = [*self.freshness.leading_to(self.paths), *last]
        self.pending = [*self.freshness.pending(self.paths), *last]

    def upstream(self, job: Job) -> list[Job]:
        return self.freshness.makers([*job.after, *job.input_paths])

    def reason(self, job: Job) -> str:
        """Why a pending job is to run. A changed setting is named only at the job that takes it."""
        is_same = any(record.has_settings_of(job) for record in self.freshness.records.of(job.name)[:1])
        waits = not all(map(self.freshness.record, self.freshness.makers(job.input_paths)))
        return WAITS if is_same and waits else self.freshness.reason(job)

    def needed_to_force(self, targets: list[str] | None) -> list[Job]:
        """What makes the deleted inputs of these targets' jobs and of all jobs after them. None stands for all."""
        forced = self.freshness.makers(path for target in targets or () for path in self.paths_of(target))
        for job in self.jobs:
            if targets is None or any(earlier in forced for earlier in self.upstream(job)):
                forced.append(job)
        return self.freshness.pending([path for job in forced for path in (*job.after, *job.input_paths)])

    def to_settle_first(self) -> list[str]:
        """The inputs of deleted trainings and decodings that need no repeating if those inputs come out as before."""
        freshness = self.freshness
        doubtful = [
            job
            for job in self.pending
            if (job.keeps_earlier_outputs or job.step == training.STEP)
            and not any((self.plan.folder / path).exists() for path in job.outputs.values())
            and any(record.has_settings_of(job) for record in freshness.records.of(job.name))
            and not all(map(freshness.record, freshness.makers(job.input_paths)))
        ]
        earliest = [
            job for job in doubtful if not any(one in doubtful for one in freshness.leading_to(job.input_paths))
        ]
        return list(dict.fromkeys(path for job in earliest for path in job.input_paths))

    def paths_of(self, target: str) -> list[str]:
        if target in bundle.TARGETS:
            return _named(self.plan)[target]
        if self.freshness.maker(target):
            return [target]
        if of_rule := [job for job in self._all if job.rule == target]:
            return [path for job in of_rule for path in job.outputs.values()]
        outputs = [path for job in self._all for path in job.outputs.values()]
        hint = suggestion(target, outputs if "/" in target or "." in target else bundle.TARGETS)
        raise UserError(f"there is no target '{target}'.{hint if len(hint) < 200 else ''}")

    def _read_test_sets_first(self) -> None:
        """A cluster's profile keeps going after a failure, so a faulty test set would not stop the trainings."""
        jobs = {job.name: job for job in self.freshness.leading_to(self.paths)}
        if train := jobs.get("read/train"):
            train.after += [layout.corpus(name) for name in self.plan.experiment.data.test if f"read/{name}" in jobs]


def within(folder: Path, target: str, here: Path) -> str:
    """A file may be named from `here`, as the shell completes it, or from the results folder."""
    path = (here / target).resolve()
    if "/" in target and path.is_relative_to(folder.resolve()):
        return str(path.relative_to(folder.resolve()))
    return str(Path(target))


def _jobs_for(plan: Plan, targets: list[str]) -> list[Job]:
    """A file may name a seed or a number of shards that the experiment lacks."""
    seeds = [int(seed) for target in targets for seed in re.findall(r"/seed-(\d{1,9})\b", target)]
    jobs = jobs_of(plan, seeds)
    for shards in {int(count) for target in targets for count in re.findall(r"/shard-\d+-of-(\d{1,4})\.", target)}:
        recovery = plan.experiment.recovery.model_copy(update={"shards": shards})
        other = plan.model_copy(update={"experiment": plan.experiment.model_copy(update={"recovery": recovery})})
        jobs += [job for job in jobs_of(other, seeds) if job.rule == "decode_shard"]
    return jobs


def _named(plan: Plan) -> dict[str, list[str]]:
    experiment, ordering, seeds, sets = plan.experiment, plan.ordering, plan.experiment.seeds, ["train", *plan.sets]
    data, downloads = experiment.data, list(map(layout.download, text.downloads(plan)))
    models = [path for place in experiment.pretrained_places.values() for path in pretrained.fetched_for(place)]
    subwords = [*map(layout.subwords, sets), "cleaning.tsv", *layout.both_codes(experiment.bpe.model)]
    audited = [*layout.audit_files((data.source, data.target)), layout.VERDICTS]
    subsets = [layout.subsets(one.name, seed) for seed in seeds for one in experiment.rankings_of(seed) or [RECOVERY]]
    tunings = [Run("mert", seed) for seed in experiment.seeds_of("mert")]
    return {
        "download": downloads,
        "fetch": [*downloads, layout.ENVIRONMENT, *models],
        "tokenize": list(map(layout.tokenized, sets)),
        "bpe": subwords,
        "data": [*subwords, layout.BINARIZED, "overlap.tsv", layout.ROUND_TRIP],
        "audit": [*audited, layout.BINARIZED, "cleaning.tsv", *plan.trusted_input.values()],
        "dropped": [layout.DROPPED],
        "vanilla": [Run(layout.VANILLA, seed).folder for seed in seeds],
        "decode": [shard for seed in seeds for shard in ordering.decoded(experiment.recovery.guide, seed)],
        "recovery": [ordering.scores(RECOVERY, seed) for seed in seeds],
        "split": [*subsets, *plan.trusted_input.values()],
        "curriculum": [Run(name, seed).folder for name in experiment.curricula for seed in experiment.seeds_of(name)],
        "mert": [path for run in tunings for path in (run.outcome, *map(run.translation, plan.sets))],
        "evaluate": evaluation.result_tables(plan),
        "report": [],
        "all": [*evaluation.reported_tables(plan), layout.REPORT_PAGE, layout.REPORT_FILES],
    }
