"""From each guide and criterion to subsets, for one seed. The vanilla is a guide like any other."""

from collections.abc import Iterator
from typing import Any

from sgcl.config.curriculum import Scoring
from sgcl.config.systems.guides import EARLY_GUIDES
from sgcl.config.systems.rankings import Ranking
from sgcl.config.text import Text
from sgcl.plan.jobs.audit import audit_job
from sgcl.plan.jobs.evaluation import own_metric_job
from sgcl.plan.jobs.pretrained import fetched_for
from sgcl.plan.jobs.text import TRAIN
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import BINARIZED
from sgcl.results.records import Job


def jobs(plan: Plan, seed: int) -> Iterator[Job]:
    for guide in [*plan.experiment.built_in_guides, *plan.experiment.guides]:
        yield from _own_guide(plan, guide) if plan.ordering.own_guide(guide).is_given else _trained(plan, guide, seed)
    yield from _rankings(plan, plan.experiment.audit_signals, seed)
    yield audit_job(plan)
    yield from _rankings(plan, plan.ordering.rankings, seed)


def _rankings(plan: Plan, rankings: list[Ranking], seed: int) -> Iterator[Job]:
    for ranking in rankings:
        plain = ranking.model_copy(update={"reverse": False, "subsets": None})
        yield from _with_own_metric(plan, plain, _scoring(plan, plain, seed))
        scope = layout.seed_scope(seed)
        yield Job(
            name=f"split/{scope}" if ranking.name == layout.RECOVERY else f"split/{ranking.name}/{scope}",
            step="ranking.split",
            settings={"subsets": ranking.subsets or plan.experiment.curriculum.subsets, "seed": seed},
            inputs={"scores": plan.ordering.scores(ranking, seed)},
            outputs={"output": layout.subsets(ranking.name, seed)},
            # The job's name tells the criterion and the direction.
            options={"ranking": ranking.all_values()},
        )


def _trained(plan: Plan, guide: str, seed: int) -> Iterator[Job]:
    scope, model = plan.ordering.scope(guide, seed), plan.ordering.weights(guide, seed)
    if guide in EARLY_GUIDES:
        vanilla = plan.ordering.training_of(guide, seed)
        yield Job(
            name=f"guides/{guide}/{scope}",
            step="ranking.copy_early_weights",
            inputs={"outcome": vanilla.outcome, "weights": vanilla.weights},
            outputs={"output": model},
            options={"percentage": EARLY_GUIDES[guide]},
        )
    converted = layout.decoded(guide, scope, "ctranslate2")
    yield Job(
        name=f"convert/{layout.of_guide(guide, scope)}",
        step="ranking.convert_guide",
        inputs={"weights": model},
        outputs={"output": converted},
        in_model_environment=True,
    )
    engine = plan.experiment.recovery.engine
    inputs = {"corpus": layout.subwords("train"), "model": model if engine == "fairseq" else converted}
    yield from _shards(plan, plan.ordering.decoded(guide, seed), settings={"engine": engine}, inputs=inputs)


def _own_guide(plan: Plan, guide: str) -> Iterator[Job]:
    ordering, engine = plan.ordering, plan.experiment.recovery.engine
    own, outputs = ordering.own_guide(guide), ordering.decoded(guide, seed=0)
    content, own_files = {f"guides.{guide}": ordering.guide_content(guide)}, plan.own_files(*own.files.values())
    if own.transformers:
        content[f"guides.{guide}"] = {"prefix": own.prefix, "languages": own.languages}
        content[f"guides.{guide}"]["transformers"] = plan.content_of_model(own.transformers)
    of_corpus: dict[str, Any] = {
        "inputs": {"corpus": TRAIN, "binarized": BINARIZED},
        "options": {"guide": own.all_values()},
        "own_files": own_files,
    }
    if own.translations:
        name, step = layout.decoding_job(outputs[0]), "ranking.read_translations"
        yield Job(name=name, step=step, settings=content, outputs={"output": outputs[0]}, **of_corpus)
        return
    if own.transformers:
        sources = layout.guide_sources(guide)
        name, step = f"segment/guides/{guide}", "ranking.segment_for_guide"
        as_read = {"language": plan.experiment.data.source, "text": Text(reversible=False).all_values()}
        yield Job(name=name, step=step, settings=as_read, outputs={"output": sources}, **of_corpus)
        for job in _shards(plan, outputs, settings=content, inputs={"corpus": sources}, own_files=own_files):
            job.step, job.rule = "ranking.decode_with_transformers", "decode_with_transformers"
            job.options["guide"], job.after = own.all_values(), fetched_for(own.transformers)
            yield job
        return
    sources = layout.subwords("train")
    if own.codes or own.sentencepiece:
        yield Job(
            name=f"segment/guides/{guide}",
            step="ranking.segment_for_guide",
            settings={
                **content,
                "language": plan.experiment.data.source,
                "text": ordering.text(guide).all_values(),
            },
            outputs={"output": (sources := layout.guide_sources(guide))},
            **of_corpus,
        )
    engine = "fairseq" if own.fairseq else "ctranslate2" if engine == "fairseq" else engine
    settings = {**content, "engine": engine}
    for job in _shards(plan, outputs, settings=settings, inputs={"corpus": sources}, own_files=own_files):
        job.options |= {"model": own.fairseq or own.ctranslate2, "trusted": own.trusted}
        yield job


def _shards(plan: Plan, outputs: list[str], **parts: Any) -> Iterator[Job]:
    for shard, output in enumerate(outputs, 1):
        yield Job(
            name=layout.decoding_job(output),
            step="ranking.decode_shard",
            outputs={"output": output},
            options={"shard": shard, "shards": len(outputs), "gpus": min(1, plan.experiment.machine.gpus)},
            in_model_environment=True,
            keeps_earlier_outputs=True,
            **parts,
        )


def _scoring(plan: Plan, ranking: Ranking, seed: int) -> Job:
    experiment, ordering, guide = plan.experiment, plan.ordering, plan.experiment.guide_of(ranking)
    scores = ordering.scores(ranking, seed)
    job = Job(
        name=ordering.scores_folder(ranking, seed),
        step="ranking.score_text",
        inputs={"binarized": BINARIZED},
        outputs={"output": scores},
    )
    match ranking.criterion:
        case "recovery":
            metric, written = ranking.metric or experiment.recovery.metric, ordering.own_guide(guide).written
            metric = "bleu" if metric in experiment.evaluation.own_metrics else metric
            scoring = Scoring.model_validate(
                {"metric": metric, "smoothing": experiment.recovery.smoothing, "written": written}
            )
            job.step, job.settings = "ranking.score_recovery", {"language": experiment.data.target}
            job.settings |= {
                "text": ordering.text(guide).all_values(),
                "recovery": scoring.all_values(),
            }
            job.inputs |= {"shards": ordering.decoded(guide, seed), "corpus": TRAIN}
            job.outputs = {"scores": scores, "translations": ordering.recovered(ranking, seed)}
        case "loss" | "source-gain":
            job.step, job.in_model_environment = "ranking.score_loss", True
            job.inputs["weights"] = ordering.weights(guide, seed)
            job.options = {"gpus": min(1, experiment.machine.gpus), "source_gain": ranking.criterion != "loss"}
        case "audit":
            job.step, job.inputs["verdicts"] = "ranking.score_audit", layout.VERDICTS
        case "random":
            job.step, job.settings = "ranking.score_at_random", {"seed": seed}
        case "file":
            job.step, job.settings = "ranking.read_scores", {"file": ordering.file_content(ranking)}
            job.inputs["corpus"] = TRAIN
            job.options, job.own_files = {"ranking": ranking.all_values()}, plan.own_files(ranking.file)
        case _:
            job.settings = {"ranking": ranking.all_values()}
    return job


def _with_own_metric(plan: Plan, ranking: Ranking, scoring: Job) -> Iterator[Job]:
    """A program of the user's reads the plain translations that scoring by BLEU leaves."""
    metric = ranking.metric or plan.experiment.recovery.metric
    if ranking.criterion == "recovery" and metric in plan.experiment.evaluation.own_metrics:
        name, scores = scoring.name, scoring.outputs["scores"]
        scoring.name, scoring.outputs["scores"] = f"{name}/bleu", f"{name}/bleu.tsv"
        yield scoring
        inputs = {"recovered": scoring.outputs["translations"]}
        scoring = own_metric_job(plan, metric, name, "ranking.score_own_metric", inputs, scores)
    yield scoring
