"""Write `report.html` and `report/` from the results that are fresh."""

import logging
from importlib.metadata import version
from pathlib import Path

from sgcl.plan.plan import Plan
from sgcl.report.results import Results
from sgcl.results.layout import REPORT_FILES, REPORT_PAGE
from sgcl.runtime import locks
from sgcl.runtime.atomic import atomic_write, files_in, read_json, write_json, write_lines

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

        with atomic_write(files) as aside:
            text = write_files_and_page(results, aside)
            # Should the step be killed between the two renames, the old page must not pass for current.
            page.unlink(missing_ok=True)
            write_json(aside / _SOURCES, sources | {"files": len(files_in(aside))})
        write_lines(page, [text])


def _has_sources(files: Path, sources: dict[str, str]) -> bool:
    return (files / _SOURCES).exists() and read_json(files / _SOURCES) == sources | {"files": len(files_in(files))}
