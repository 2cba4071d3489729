"""Write `report.html` and `report/` from the results that are fresh."""

import logging
import os
import time
from importlib.metadata import version
from pathlib import Path

from sgcl.plan.plan import Plan
from sgcl.report.results import Results
from sgcl.results.layout import REPORT_FILES, REPORT_PAGE
from sgcl.runtime import locks
from sgcl.runtime.atomic import atomic_write, files_in, read_json, write_json, write_lines
from sgcl.runtime.ownership import foreign_files, own_outputs
from sgcl.wording import counted

log = logging.getLogger(__name__)
_SOURCES = ".sources.json"


def main(plan: Plan, whole: bool = False) -> None:
    """Without `whole`, a report that shows the same results already is left as it is."""
    # A report may be asked for while a run writes its own.
    with locks.exclusively(plan.folder, "report"):
        results, page, files = Results(plan), plan.folder / REPORT_PAGE, plan.folder / REPORT_FILES
        sources = {"sgcl": version("sgcl"), "results": results.fingerprint()}
        if not whole and page.exists() and _has_sources(files, sources):
            log.info("nothing has finished since %s was written", REPORT_PAGE)
            return
        # matplotlib takes a second to import.
        from sgcl.report.page import write_files_and_page

        _keep_edits(files)
        with own_outputs(files), atomic_write(files) as aside:
            text = write_files_and_page(results, aside)
            # Should the step be killed between the two renames, the old page must not pass for current.
            page.unlink(missing_ok=True)
            write_json(aside / _SOURCES, sources | {"files": len(files_in(aside))})
        write_lines(page, [text])


def _keep_edits(files: Path) -> None:
    """A run of weeks must not fail for an edited table, so that is moved out of the way."""
    if edited := foreign_files(files):
        kept = files.with_name(f"{files.name}-kept") / time.strftime("%Y-%m-%d-%H%M%S")
        for file in edited:
            os.renames(file, kept / file.relative_to(files))
        log.info("%s/ held %s that may be yours, now in %s", files.name, counted(len(edited), "file"), kept)


def _has_sources(files: Path, sources: dict[str, str]) -> bool:
    return (files / _SOURCES).exists() and read_json(files / _SOURCES) == sources | {"files": len(files_in(files))}
