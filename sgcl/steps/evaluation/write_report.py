"""Write `report.html` and `report/` from whatever has finished."""

import json
import logging
from importlib.metadata import version
from pathlib import Path

from sgcl.plan.ordering import RECOVERY
from sgcl.plan.plan import Plan
from sgcl.plan.replacements import outdated_trainings
from sgcl.report.results import Results
from sgcl.results.training_folder import digest
from sgcl.runtime.atomic import write_json, write_lines, written_aside
from sgcl.runtime.logs import label, messages

log = logging.getLogger(__name__)
FORMAT = 1
PAGE, FILES = "report.html", "report"
_SOURCES, _WHOLE = ".sources.json", ".whole"


def main(plan: Path, whole: bool = False) -> None:
    """With `whole`, Snakemake has just brought every result up to date."""
    frozen, folder = Plan.model_validate_json(plan.read_bytes()), Path()
    results = finished_results(frozen, whole)
    settings = frozen.experiment.model_dump_json(exclude={"results", "mirror", "machine"})
    sources = {
        "format": FORMAT,
        "sgcl": version("sgcl"),
        "settings": digest([settings.encode()]),
        "files": results.fingerprint(),
    }
    if not whole and _is_current(folder, sources):
        log.info("nothing has finished since %s was written", PAGE)
        return
    # matplotlib takes a second to import.
    from sgcl.report.page import write_files_and_page

    with written_aside(folder / FILES) as files:
        page = write_files_and_page(results, _notices(folder), files)
        # Should the step be killed between the two renames, the old page must not pass for current.
        (folder / PAGE).unlink(missing_ok=True)
        write_json(files / _SOURCES, sources | {"written": sorted(map(str, _contents(files)))})
        if whole:
            write_lines(files / _WHOLE, ["This report covers the whole experiment."])
    write_lines(folder / PAGE, [page])


def finished_results(plan: Plan, whole: bool = False) -> Results:
    recovery_folders = {seed: plan.ordering.scores_folder(RECOVERY, seed) for seed in plan.experiment.seeds}
    return Results(plan.folder, plan.experiment, plan.checksums, recovery_folders, outdated_trainings(plan), whole)


def _contents(files: Path) -> list[Path]:
    return [path.relative_to(files) for path in files.rglob("*") if path.is_file()]


def _is_current(folder: Path, sources: dict) -> bool:
    record = folder / FILES / _SOURCES
    if not (record.exists() and (folder / PAGE).exists()):
        return False
    stored = json.loads(record.read_text(encoding="utf-8"))
    return all((folder / FILES / name).exists() for name in stored.pop("written", [])) and stored == sources


def _notices(folder: Path) -> list[str]:
    """Each warning once, with the jobs that gave it. `notices.txt` covers only the latest targets."""
    jobs: dict[str, list[str]] = {}
    for path in sorted(folder.glob("logs/**/*.log")):
        for text in messages(path, "warning"):
            jobs.setdefault(text, []).append(label(path))
    return [f"{', '.join(names)}: {text}" for text, names in jobs.items()]
