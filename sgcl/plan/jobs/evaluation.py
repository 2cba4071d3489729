"""The translations of the validation and test sets, the tables that compare them, and the report."""

from collections.abc import Iterator, Mapping
from itertools import product

from sgcl.plan.costs import cost_sheet
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import BINARIZED, Run
from sgcl.results.records import Job
from sgcl.runtime.checksums import json_digest


def translation_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    experiment = plan.experiment
    for system, name in product(dict.fromkeys([*experiment.systems, "mert"]), plan.sets):
        run = Run(system, seed)
        if system != "mert" and not experiment.is_distilled(system):
            yield translation(plan, run, name)
        for metric in experiment.evaluation.own_metrics:
            inputs = {"corpus": layout.corpus(name), "translation": run.translation(name)}
            step, output = "evaluation.apply_own_metric", run.sentence_scores(name, metric)
            yield own_metric_job(plan, metric, f"measure/{metric}/{run.name}/{name}", step, inputs, output)


def own_metric_job(plan: Plan, metric: str, name: str, step: str, inputs: Mapping[str, str], output: str) -> Job:
    program = plan.experiment.evaluation.own_metrics[metric]
    return Job(
        name=name,
        step=step,
        settings={f"evaluation.own_metrics.{metric}": plan.checksums[program][:16]},
        inputs=dict(inputs),
        outputs={"output": output},
        options={"metric": metric, "program": program, "gpus": min(1, plan.experiment.machine.gpus)},
        own_files=plan.own_files(program),
    )


def translation(plan: Plan, run: Run, set_name: str) -> Job:
    experiment, is_untouched = plan.experiment, plan.experiment.is_untouched(run.system)
    unused = ["own_metrics", *["checkpoints"] * is_untouched]
    first = run._replace(seed=experiment.seeds[0])
    return Job(
        name=f"translate/{run.name}/{set_name}",
        step="evaluation.translate_set",
        settings={
            "language": experiment.data.target,
            "text": experiment.text.all_values(),
            "evaluation": experiment.evaluation.all_values(*unused),
        },
        inputs={"corpus": layout.subwords(set_name), "weights": plan.weights(run)},
        outputs={"output": run.translation(set_name)},
        options={"gpus": min(1, experiment.machine.gpus)},
        in_model_environment=True,
        # No seed changes the untouched model, so the later ones copy its translation.
        after=[first.translation(set_name)] * (is_untouched and run != first),
        has_twins=is_untouched,
    )


def result_tables(plan: Plan) -> list[str]:
    names = ["summary", "validation", "comparison", "cost", "agreement", *["noise"] * bool(plan.misaligned_lines)]
    return [f"{name}.tsv" for name in names] + [layout.SWEEP] * bool(plan.experiment.sweep)


def reported_tables(plan: Plan) -> list[str]:
    return [*result_tables(plan), "cleaning.tsv", "overlap.tsv"]


def table_jobs(plan: Plan) -> Iterator[Job]:
    experiment, rankings = plan.experiment, plan.ordering.tables_to_compare()
    runs = [Run(system, seed) for seed in experiment.seeds for system in experiment.systems_of(seed)]
    for table, sets in {"summary": experiment.data.test_sets, "validation": ["valid"]}.items():
        job = Job(
            name=f"summarize/{table}",
            step="evaluation.summarize",
            settings={
                "seeds": experiment.seeds,
                "systems": experiment.systems,
                "language": experiment.data.target,
                "lowercase": experiment.text.lowercase,
            },
            inputs={
                "sets": list(map(layout.corpus, sets)),
                "overlap_lines": layout.OVERLAP_LINES,
                "translations": [run.translation(name) for name in sets for run in runs],
            },
            outputs={"output": f"{table}.tsv"},
        )
        if metrics := list(experiment.evaluation.own_metrics):
            job.settings["own_metrics"] = metrics
            job.inputs["scores"] = [run.sentence_scores(*pair) for run in runs for pair in product(sets, metrics)]
        if experiment.sweep or any(system.own_keys for system in experiment.curricula.values()):
            job.settings["recipes"] = {system: recipe.all_values() for system, recipe in plan.unswept_recipes.items()}
            job.inputs["choices"] = [layout.choice(system) for system in plan.swept_systems]
        yield job
    comparing = _table("compare_seeds", "comparison.tsv", summary="summary.tsv")
    comparing.options = {"own_metrics": list(experiment.evaluation.own_metrics)}
    yield comparing
    sheet = cost_sheet(plan, runs)
    costs = _table("count_costs", "cost.tsv", outcomes=sheet.outcomes)
    costs.options = {"sheet": sheet.model_dump(mode="json")}
    yield costs
    yield _table("compare_rankings", "agreement.tsv", binarized=BINARIZED, rankings=rankings)
    if plan.misaligned_lines:
        yield _table(
            "find_noise", "noise.tsv", binarized=BINARIZED, misaligned=plan.misaligned_lines, rankings=rankings
        )


def whole_report(plan: Plan) -> Job:
    experiment = plan.experiment
    return Job(
        name="report",
        step="evaluation.write_report",
        settings={"settings": json_digest([experiment.name, plan.settings_by_content])},
        inputs={"tables": reported_tables(plan)},
        outputs={"page": layout.REPORT_PAGE, "files": layout.REPORT_FILES},
        options={"plan": plan.model_dump(mode="json"), "whole": True},
    )


def partial_report(plan: Plan, after: list[str]) -> Job:
    """The report on whatever has finished. It has no inputs, so it starts no other job."""
    return Job(
        name="report/partial",
        step="evaluation.write_report",
        rule="write_report",
        options={"plan": plan.model_dump(mode="json")},
        after=after,
        is_recorded=False,
    )


def _table(step: str, table: str, **inputs: str | list[str]) -> Job:
    return Job(name=step, step=f"evaluation.{step}", inputs=inputs, outputs={"output": table})
