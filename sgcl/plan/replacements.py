"""What a run will do to finished models. A dry run, `sgcl status` and the run itself all ask here."""

from typing import NamedTuple

from sgcl.migrations.stored import migrated_identity
from sgcl.plan.plan import Plan
from sgcl.plan.training import STEP, run_of
from sgcl.results import layout, store
from sgcl.results.freshness import Freshness
from sgcl.results.layout import Run
from sgcl.results.models import IDENTITY, WEIGHTS, Models, has_best_weights
from sgcl.results.records import Job
from sgcl.runtime.atomic import files_in, read_json


class Replacement(NamedTuple):
    run: Run
    fate: str
    """The rest of a sentence about the model."""
    is_kept: bool = False
    """Whether the present model moves to `replaced/`."""
    may_train: bool = True

    def __str__(self) -> str:
        return f"{self.run}, {self.fate}." + f" The present model is kept in {self.run.replaced}/." * self.is_kept


def replacement_of(plan: Plan, freshness: Freshness, job: Job) -> Replacement | None:
    """For a pending job. It refuses to train a model again whose only copy is damaged."""
    if job.step != STEP:
        return None
    run, models = run_of(job), Models(plan.folder, plan.experiment.machine.cache_folder)
    place, changes = plan.folder / run.folder, freshness.changes(job)
    has_model = bool(files_in(place))
    if (record := freshness.record(job)) and store.can_restore(freshness.records, job, record):
        return Replacement(run, f"is not trained again: its files are taken from {layout.STORE}/", may_train=False)
    # The model in place is then the one that these settings give.
    is_own = has_model and [freshness.record(job)] == freshness.records.of(job.name)[:1]
    if is_own and (manifest := models.manifest(place)):
        models.require_restorable(run, manifest.identity)
        fate = "is not trained again: its folder is completed from its checkpoints and the text steps"
        return Replacement(run, fate, may_train=False)
    if source := _earlier_model(plan, freshness, job, models):
        fate = f"was trained before with these settings, and is taken from {source}"
        return Replacement(run, fate, is_kept=has_model and source != run.folder, may_train=False)
    if not has_model:
        return None
    if "choice" in job.inputs:
        return Replacement(
            run,
            "is finished. It is trained again only if its chosen point differs, or a change of yours alters its inputs",
        )
    if not changes:
        return Replacement(run, "is finished. It is trained again only if a change of yours alters its inputs")
    # Other settings act on a training only through its inputs, which they may leave as they were.
    is_direct = any(change.startswith(("model.", "training.")) for change in changes)
    verdict = "will be" if is_direct and not _has_finished_alike(plan, job) else "may have to be"
    return Replacement(run, f"is finished, and {verdict} trained again because of: {'; '.join(changes)}", is_kept=True)


def _earlier_model(plan: Plan, freshness: Freshness, job: Job, models: Models) -> str | None:
    """The folder of the weights that these settings and inputs gave before, under any system's name."""
    scope = layout.seed_scope(run_of(job).seed)
    names = [name for name in freshness.records.names() if name.startswith("train/") and name.endswith(f"/{scope}")]
    records = [one for name in names for one in freshness.records.of(name) if freshness.fits(one, job)]
    wanted = {one.outputs.get(f"{run_of(one.job).weights}/best-1.pt") for one in records} - {None}
    for folder in models.folders() if wanted else ():
        manifest = models.manifest(folder)
        if manifest and manifest.sha256.get(f"{WEIGHTS}/best-1.pt") in wanted and not models.damaged(folder, WEIGHTS):
            return str(folder.relative_to(plan.folder))
    return None


def _has_finished_alike(plan: Plan, job: Job) -> bool:
    """Whether a finished training has this model and recipe, although no record says so."""
    folders = filter(has_best_weights, (plan.folder / run_of(job).checkpoints).glob("*"))
    identities = (migrated_identity(read_json(folder / IDENTITY)) for folder in folders)
    return any(all(identity[key] == job.settings[key] for key in ("model", "training")) for identity in identities)
