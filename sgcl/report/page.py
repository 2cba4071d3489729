"""Puts the sections together: `report.html`, and the files of `report/` beside it."""

import base64
import re
from pathlib import Path

from jinja2 import Environment, PackageLoader, StrictUndefined

from sgcl.config.mert import DISTILLED, ENSEMBLE
from sgcl.metrics.set_notes import notes_on_sets
from sgcl.report import drawing
from sgcl.report.answer import PLAIN, answer
from sgcl.report.parts import Chart, Table
from sgcl.report.results import Results
from sgcl.report.sections import (
    agreement,
    cleaning,
    cost,
    mert,
    pairs,
    paper,
    recovery,
    scores,
    sentences,
    settings,
    sweep,
    training,
)
from sgcl.report.table_files import latex_lines, tsv_text
from sgcl.runtime.atomic import write_lines
from sgcl.wording import counted, listed

_SECTIONS = (scores, sentences, sweep, paper, recovery, agreement, pairs, training, mert, cleaning, cost, settings)


def write_files_and_page(results: Results, files: Path) -> str:
    """Fills the folder `files`, and returns the page."""
    experiment, images = results.experiment, {}
    rankings = [path.name for path in results.folder.glob("rankings/*")]
    (files / "figures").mkdir(parents=True)
    with drawing.common_style([*experiment.scored_systems, *experiment.data.test_sets, *rankings]):
        sections = [section for module in _SECTIONS if (section := module.section(results))]
        for part in (part for section in sections for part in section.parts):
            if isinstance(part, Chart):
                images[part.name] = base64.b64encode(drawing.save(part.figure, files / "figures", part.name)).decode()
            elif isinstance(part, Table):
                write_lines(files / "tables" / f"{part.name}.tsv", [tsv_text(part).removesuffix("\n")])
                write_lines(files / "tables" / f"{part.name}.tex", latex_lines(part))
    write_lines(files / "experiment.yaml", settings.experiment_file(results).splitlines())
    templates = Environment(
        loader=PackageLoader("sgcl", "."),
        autoescape=True,
        undefined=StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    templates.filters["kind"] = lambda part: type(part).__name__
    templates.filters["anchor"] = lambda title: re.sub(r"\W+", "-", title.lower())
    return templates.get_template("report/page.html").render(
        experiment=experiment,
        scope=f"{counted(len(experiment.systems), 'system')}, {counted(len(experiment.seeds), 'seed')}",
        answer=answer(
            results.summary.replace({"system": {ENSEMBLE: PLAIN}}) if experiment.has_ensemble else results.summary,
            results.controls,
            bool(experiment.model.start_from),
            experiment.is_distilled(DISTILLED),
        ),
        cautions=_cautions(results),
        notices=_notices(results),
        sections=sections,
        images=images,
    )


def _notices(results: Results) -> list[str]:
    """Each warning once, with the jobs that gave it."""
    jobs: dict[str, list[str]] = {}
    for record in results.records:
        for text in record.warnings:
            jobs.setdefault(text, []).append(record.job.label)
    return [f"{', '.join(names)}: {text}" for text, names in jobs.items()]


def _cautions(results: Results) -> list[str]:
    cautions = list(notes_on_sets(results.summary.to_dict("records")))
    if results.experiment.data.synthetic:
        cautions.append("The corpus is synthetic: these scores say nothing about real languages.")
    for system, keys in results.own_settings.items():
        if results.recipes[system].budget != results.recipes["vanilla"].budget:
            cautions.append(f"`{system}` has another budget than the vanilla: {keys}.")
    waiting = [run for run in results.unfinished if run not in results.stale]
    unfinished = "The experiment is unfinished. Current test scores are still missing for"
    stale = "Left out, because their scores came from other settings or inputs (`sgcl status` names them):"
    for runs, reason in ((waiting, unfinished), (results.stale, stale)):
        seeds = {run.system: [other.seed for other in runs if other.system == run.system] for run in runs}
        if names := [f"{system} (seed {', '.join(map(str, numbers))})" for system, numbers in seeds.items()]:
            cautions.append(f"{reason} {listed(names)}.")
    return cautions
