"""How many weights a model has, without its biases and norms. A vocabulary has about as many entries as merges."""

from sgcl.config.experiment import Experiment
from sgcl.config.systems.recipes import Recipe
from sgcl.config.training import Model, Training


def weight_counts(experiment: Experiment, recipe: Recipe) -> tuple[int, int]:
    """How many are trained, and how many frozen."""
    model, training = recipe.model, recipe.training
    embeddings = experiment.bpe.merges * model.width * (1 if experiment.bpe.vocabulary == "joint" else 2)
    frozen = _of_layers(model, training.freeze_encoder_layers, training.freeze_decoder_layers)
    frozen += training.freeze_embeddings * embeddings
    return embeddings + layer_weights(model) - frozen, frozen


def step_operations(model: Model, training: Training, vocabulary: int) -> float:
    """Forward and backward, a token costs six for each weight that it is multiplied with."""
    if training.sampled_words:
        # About half of a batch's tokens differ.
        vocabulary = min(vocabulary, training.sampled_words + training.batch_tokens // 2)
    return 6 * (layer_weights(model) + model.width * vocabulary) * training.tokens_per_step


def layer_weights(model: Model) -> int:
    return _of_layers(model, model.layers, model.decoder_layers or model.layers)


def _of_layers(model: Model, encoder: int, decoder: int) -> int:
    attention, feed_forward = 4 * model.width**2, 2 * model.width * model.feed_forward
    return encoder * (attention + feed_forward) + decoder * (2 * attention + feed_forward)
