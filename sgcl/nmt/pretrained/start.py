"""A training that begins from given weights."""

from pathlib import Path
from typing import Any

from fairseq.models.transformer import TransformerModel

from sgcl.config.training import Model, Training
from sgcl.nmt.checkpoint_loading import load_checkpoint
from sgcl.nmt.pretrained.adapted import is_adapted
from sgcl.pretrained.checkpoint_settings import ADAPTED, architecture_of


class StartedModel(Model):
    architecture: dict[str, Any]
    """fairseq's own options. They overrule the shape."""
    weights: Path | None = None

    def options(self, training: Training) -> dict[str, Any]:
        """What is added to fairseq's model settings. Those also carry it to every worker."""
        name = ADAPTED if is_adapted(self.architecture) else "transformer"
        width = self.architecture["decoder_embed_dim"]
        return {
            **{key: value for key, value in self.architecture.items() if not key.endswith("_lang")},
            **{"arch": name, "_name": name, "decoder_input_dim": width, "decoder_output_dim": width},
            "initial_weights": self.weights and str(self.weights),
            **{key: value for key, value in training if key.startswith("freeze_")},
        }


def started(model: Model, weights: Path, reverse: bool) -> StartedModel:
    """For the `reverse` direction, a multilingual model's languages change places."""
    architecture = architecture_of(weights)
    if reverse and architecture.get("source_prefix") and len(architecture.get("decoder_start", [])) == 2:
        [source], [first, target] = architecture["source_prefix"], architecture["decoder_start"]
        architecture |= {"source_prefix": [target], "decoder_start": [first, source]}
    return StartedModel(**dict(model), architecture=architecture, weights=weights)


def begin_from_start(model: TransformerModel) -> None:
    """Loads the start's weights, if there is one, and freezes those that are to stay."""
    options = model.args
    if not getattr(options, "initial_weights", None):
        return
    model.load_state_dict(load_checkpoint(Path(options.initial_weights), mmap=True)["model"])
    encoder, decoder = model.encoder, model.decoder
    frozen = [*encoder.layers[: options.freeze_encoder_layers], *decoder.layers[: options.freeze_decoder_layers]]
    if options.freeze_embeddings:
        frozen += [decoder.output_projection, *(stack.embed_tokens for stack in (encoder, decoder))]
        frozen += [stack.embed_positions for stack in (encoder, decoder)]
    for part in frozen:
        part.requires_grad_(False)
