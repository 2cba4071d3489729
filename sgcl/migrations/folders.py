"""A results folder that another release wrote: migrated in place by a run, or in a view for commands that only look.

A migration gives the records today's form, and touches no result. Each of its writes can be repeated, and the
provenance comes last. So one that is killed is simply made again.
"""

import shutil
from importlib.metadata import version
from pathlib import Path
from tempfile import TemporaryDirectory

from sgcl.migrations import first_release
from sgcl.migrations.records import migrate_records
from sgcl.migrations.stored import RESULTS_FORMAT
from sgcl.plan.graph import jobs_of
from sgcl.plan.plan import Plan, latest_plan
from sgcl.results import layout
from sgcl.results.freshness import Freshness
from sgcl.results.provenance import stored_provenance
from sgcl.results.records import Job, Records
from sgcl.runtime.atomic import read_json, write_json

# They are removed when the process ends.
_views: dict[Path, TemporaryDirectory[str]] = {}


def is_current(folder: Path) -> bool:
    """Whether this release wrote the folder, or it is new."""
    return not stored_provenance(folder) or read_json(folder / layout.PROVENANCE) == _provenance(folder)


def migrate(present: Plan) -> None:
    """The caller holds the driver's lock. `present` is the plan that the folder is opened for."""
    if not is_current(folder := present.folder):
        _migrate(present, folder)
        _views.pop(folder, None)
        # Format 1 had nothing else to tell what made its results.
        shutil.rmtree(folder / first_release.METADATA, ignore_errors=True)


def records_of(plan: Plan) -> Records:
    """Writes nothing into the folder. Their `folder` is a view of it, unless it is current."""
    return Records(plan.folder if is_current(plan.folder) else _view(plan), plan.experiment.machine.cache_folder)


def _view(present: Plan) -> Path:
    """A temporary folder of links, which is migrated like the real one."""
    if (folder := present.folder) not in _views:
        view = TemporaryDirectory(prefix="sgcl-view-")
        for entry in folder.absolute().iterdir():
            is_written = entry.name in (layout.RECORDS, layout.MODELS)
            _link(entry, Path(view.name, entry.name), file_by_file=is_written)
        _migrate(present, Path(view.name))
        _views[folder] = view
    return Path(_views[folder].name)


def _link(source: Path, link: Path, file_by_file: bool) -> None:
    if file_by_file and source.is_dir():
        link.mkdir()
        for entry in source.iterdir():
            _link(entry, link / entry.name, file_by_file)
    else:
        link.symlink_to(source)


def _migrate(present: Plan, place: Path) -> None:
    cache = present.experiment.machine.cache_folder
    latest, records = latest_plan(present.folder, cache), Records(place, cache)
    seeds = [run.seed for run in layout.runs_in(place / layout.MODELS)]
    jobs = _jobs(latest, seeds, records)
    if stored_provenance(place)["format"] == 1:
        shutil.rmtree(place / layout.RECORDS, ignore_errors=True)
        first_release.complete_models(latest, place)
        first_release.write_records(latest, jobs, records)
        # The latest run may have been a trial with other settings than the present ones.
        if latest.settings_by_content != present.settings_by_content:
            first_release.write_records(present, _jobs(present, seeds, records), records)
    migrate_records(jobs, records)
    write_json(place / layout.PROVENANCE, _provenance(present.folder))


def _jobs(plan: Plan, seeds: list[int], records: Records) -> list[Job]:
    """In the order of the pipeline, and also for the seeds of earlier runs."""
    jobs = jobs_of(plan)
    if others := sorted(set(seeds) - set(plan.experiment.seeds)):
        experiment = plan.experiment.model_copy(update={"seeds": [*plan.experiment.seeds, *others]})
        jobs = [*jobs_of(plan.model_copy(update={"experiment": experiment})), *jobs]
    return Freshness(jobs, records).leading_to(path for job in jobs for path in job.output_paths)


def _provenance(folder: Path) -> dict[str, object]:
    stored = stored_provenance(folder)
    return stored | {"format": RESULTS_FORMAT, "versions": stored["versions"] | {"sgcl": version("sgcl")}}
