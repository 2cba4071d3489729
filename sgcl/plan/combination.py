"""What MERT's log-linear decoder is made of, and what decides its translations."""

from pathlib import Path
from typing import Any

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.mert import MEMORY
from sgcl.plan.plan import Plan
from sgcl.results import layout
from sgcl.results.layout import Run


def tables(plan: Plan) -> dict[str, str]:
    """The folders that the features look things up in, by their keys in `DecoderParts`."""
    every = {"lexical": ("lexicon", layout.LEXICON), MEMORY.name: ("memory", layout.MEMORY)}
    return dict(table for feature, table in every.items() if feature in plan.experiment.mert.features)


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
        **{key: Path(folder) for key, folder in tables(plan).items()},
        features=experiment.mert.built_in_features(experiment.combined_systems),
        settings=experiment.mert,
        language=experiment.data.target,
        text=experiment.text,
    )
