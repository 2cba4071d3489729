"""The checks of an experiment that follow from its having a start, or none."""

from sgcl.config.section import refusal
from sgcl.config.sections import Sections
from sgcl.config.start import SHAPE
from sgcl.config.systems.recipes import Recipes
from sgcl.errors import UserError

_FREEZING = ("freeze_embeddings", "freeze_encoder_layers", "freeze_decoder_layers")


def check_fine_tuning(experiment: Sections) -> None:
    """Every training has the same start, since that decides the subwords which they share."""
    model = experiment.model
    changed = {f"sweep.{key}": key for key in experiment.sweep}
    for name, system in experiment.own_systems.items():
        changed |= {f"own_systems.{name}.{key}": key for key in system.own_keys}
    for name, guide in experiment.guides.items():
        own = {f"model.{key}" for key, value in guide.model or () if value != getattr(model, key)}
        own |= {f"training.{key}" for key in _FREEZING if getattr(guide.training, key, None)}
        changed |= {f"guides.{name}.{key}": key for key in sorted(own)}
    changed |= {f"training.{key}": f"training.{key}" for key in _FREEZING if getattr(experiment.training, key)}
    for place, key in changed.items():
        name = key.partition(".")[2]
        if name == "start_from":
            raise refusal(place, "all systems share `model.start_from`. Give each start its own experiment.")
        if name in SHAPE and model.start_from:
            raise refusal(place, "cannot be changed, because `model.start_from` brings its own shape")
        if name in _FREEZING and not model.start_from:
            raise refusal(place, "needs `model.start_from`, since random weights must be trained")


def check_frozen_layers(experiment: Sections) -> None:
    """Call this once the experiment has taken over the shape of `model.start_from`."""
    recipes = Recipes(experiment)
    for recipe in [*recipes.all(), *map(recipes.of, experiment.trained_guides)]:
        model, training = recipe.model, recipe.training
        layers = {"encoder": model.layers, "decoder": model.decoder_layers or model.layers}
        left = {side: count - getattr(training, f"freeze_{side}_layers") for side, count in layers.items()}
        for side, count in left.items():
            if count < 0:
                raise UserError(f"training.freeze_{side}_layers: the model's {side} has only {layers[side]}")
        if training.freeze_embeddings and not any(left.values()):
            raise UserError("training.freeze_embeddings: all layers are frozen too, so nothing is left to train")
