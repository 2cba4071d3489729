"""What MERT's features need, its tuning, and the translations under the tuned weights."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from sgcl.config.decoder_parts import DecoderParts
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import BINARIZED, LEXICON, Run
from sgcl.results.records import Job


def feature_jobs(plan: Plan) -> Iterator[Job]:
    experiment, mert = plan.experiment, plan.experiment.mert
    yield Job(name="learn_lexicon", step="mert.learn_lexicon", inputs={"data": BINARIZED}, outputs={"output": LEXICON})
    settings = {
        "language": experiment.data.target,
        "text": experiment.text.all_values(),
        "max_subwords": experiment.cleaning.max_subwords,
    }
    inputs = {"data": BINARIZED, "valid": layout.corpus("valid"), "codes": layout.codes(experiment.bpe.model, "target")}
    yield Job(
        name="reverse_corpus",
        step="mert.reverse_corpus",
        settings=settings,
        inputs={**inputs},
        outputs=dict(zip(["binarized", "output"], layout.feature_data("reverse"), strict=True)),
    )
    leaks = {"leaks": True} if experiment.cleaning.leaks else {}
    yield Job(
        name="language_model_corpus",
        step="mert.language_model_corpus",
        settings={**settings, "mert.monolingual": plan.monolingual_content, **leaks},
        inputs={**inputs, "protected": plan.left_out_of_monolingual},
        outputs=dict(zip(["binarized", "output"], layout.feature_data("language_model"), strict=True)),
        options={"mert": mert.all_values()},
        own_files=plan.own_files(*mert.monolingual),
    )


def tuning_jobs(plan: Plan, seed: int) -> Iterator[Job]:
    run = Run("mert", seed)
    tuning = decoding_job(plan, run, "valid", f"tune_weights/{layout.seed_scope(seed)}", "mert.tune_weights")
    tuning.settings["seed"] = seed
    tuning.outputs = {"outcome": run.outcome, **tuning.outputs}
    tuning.outputs |= {name: run.file(name) for name in ("rounds.tsv", "surface.tsv", "pool.nbest")}
    tuning.options["checkpoint_root"] = run.checkpoints
    yield tuning
    for name in plan.experiment.data.test_sets:
        job = decoding_job(plan, run, name, f"translate/{run.name}/{name}", "mert.translate_tuned")
        job.inputs["outcome"], job.outputs["lists"] = run.outcome, run.file(f"lists/{name}.nbest")
        yield job


def decoding_job(plan: Plan, run: Run, set_name: str, name: str, step: str) -> Job:
    experiment, mert, systems = plan.experiment, plan.experiment.mert, plan.experiment.combined_systems
    weights = {model: run._replace(system=model).weights for model in plan.decoder_models}
    lexicon = [LEXICON] if "lexical" in mert.features else []
    parts = DecoderParts(
        checkpoints={model: Path(folder, "average.pt") for model, folder in weights.items()},
        lexicon=Path(LEXICON) if lexicon else None,
        features=mert.built_in_features(systems),
        settings=mert,
        language=experiment.data.target,
        text=experiment.text,
    )
    # The monolingual text acts through the language model alone.
    elsewhere = ("monolingual", "encoding", "distillation_beam")
    deciding: dict[str, Any] = mert.all_values(*elsewhere)
    if mert.own_features:
        deciding["own_features"] = {feature: plan.checksums[file] for feature, file in mert.own_features.items()}
    singles = [run._replace(system=system).translation(set_name) for system in systems]
    return Job(
        name=name,
        step=step,
        settings={
            "mert": deciding,
            "systems": systems,
            "language": parts.language,
            "text": parts.text.all_values(),
        },
        inputs={
            "corpus": layout.corpus(set_name),
            "subwords": layout.subwords(set_name),
            "features": [*weights.values(), *lexicon],
            **({} if set_name == "train" else {"translations": singles}),
        },
        outputs={"output": run.translation(set_name)},
        options={
            "parts": parts.model_dump(mode="json"),
            "gpus": min(1, experiment.machine.gpus),
            "search_log": f"logs/search/{layout.seed_scope(run.seed)}/{set_name}.log",
        },
        own_files=plan.own_files(*mert.own_features.values()),
        after=[layout.ENVIRONMENT],
    )
