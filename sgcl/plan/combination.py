"""What MERT's log-linear decoder is made of, and what decides its translations."""

from pathlib import Path
from typing import Any

from sgcl.config.decoder_parts import DecoderParts
from sgcl.plan.plan import Plan
from sgcl.results.layout import LEXICON, Run


def lexicon(plan: Plan) -> list[str]:
    return [LEXICON] if "lexical" in plan.experiment.mert.features else []


def settings(plan: Plan) -> dict[str, Any]:
    experiment, mert = plan.experiment, plan.experiment.mert
    # The monolingual text acts through the language model alone.
    deciding = mert.all_values("monolingual", "encoding", "distillation_beam")
    deciding["own_features"] = {feature: plan.checksums[file] for feature, file in mert.own_features.items()}
    systems, language = experiment.combined_systems, experiment.data.target
    return {"mert": deciding, "systems": systems, "language": language, "text": experiment.text}


def decoder_parts(plan: Plan, seed: int) -> DecoderParts:
    experiment = plan.experiment
    return DecoderParts(
        checkpoints={model: Path(Run(model, seed).weights, "average.pt") for model in plan.decoder_models},
        lexicon=Path(LEXICON) if lexicon(plan) else None,
        features=experiment.mert.built_in_features(experiment.combined_systems),
        settings=experiment.mert,
        language=experiment.data.target,
        text=experiment.text,
    )
