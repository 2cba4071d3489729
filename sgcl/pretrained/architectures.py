"""Marian, M2M-100 and NLLB as fairseq's options. The last two are fairseq's own Transformer."""

from pathlib import Path
from typing import Any

from sgcl.errors import UserError
from sgcl.runtime.atomic import read_json

_ACTIVATIONS = {"relu": "relu", "gelu": "gelu", "gelu_new": "gelu_accurate", "swish": "relu", "silu": "relu"}
_OF_EACH_SIDE = {"layers": "layers", "ffn_embed_dim": "ffn_dim", "attention_heads": "attention_heads"}
# A sound model lacks about one piece in a thousand.
_MOST_MISSING_PIECES = 0.05


def configuration(folder: Path) -> dict[str, Any]:
    """The model's config.json. A model that cannot even be a guide is refused."""
    config = read_json(folder / "config.json")
    if not isinstance(config, dict) or "model_type" not in config:
        raise UserError("its config.json names no `model_type`, so it is no model of transformers")
    if "auto_map" in config:
        raise UserError(f"the architecture '{config['model_type']}' needs the model's own code, which sgcl never runs")
    if not config.get("is_encoder_decoder"):
        raise UserError(f"the architecture '{config['model_type']}' is no translation model with encoder and decoder")
    return config


def require_fitting_vocabulary(folder: Path) -> None:
    """Some Marian models were converted with their target's vocabulary alone, and read most of a source as unknown."""
    if not ((model := folder / "source.spm").exists() and (vocabulary := folder / "vocab.json").exists()):
        return
    from sgcl.corpus.subwords.sentencepiece_model import usable_pieces

    pieces = set(usable_pieces(model))
    if (missing := len(pieces.difference(read_json(vocabulary)))) > _MOST_MISSING_PIECES * len(pieces):
        raise UserError(
            f"its vocab.json lacks {missing:,} of the {len(pieces):,} pieces in its source.spm. The model was "
            "converted wrongly, and cannot read its source language. Take another."
        )


def architecture_of(config: dict[str, Any]) -> dict[str, Any]:
    """fairseq's options for this model, except for the language tokens, whose numbers only the tokenizer knows."""
    kind = config["model_type"]
    if kind not in ("marian", "m2m_100"):
        raise UserError(
            f"the architecture '{kind}' cannot be fine-tuned: only Marian, M2M-100 and NLLB can. It can be a guide."
        )
    is_marian, is_tied = kind == "marian", config.get("tie_word_embeddings", True)
    if (activation := config.get("activation_function")) not in _ACTIVATIONS:
        raise UserError(f"the activation '{activation}' is not supported")
    try:
        sides = {
            f"{side}_{ours}": config[f"{side}_{theirs}"]
            for side in ("encoder", "decoder")
            for ours, theirs in _OF_EACH_SIDE.items()
        }
        sides |= {f"{side}_embed_dim": config["d_model"] for side in ("encoder", "decoder")}
    except KeyError as error:
        raise UserError(f"its config.json lacks {error}") from error
    for key in ("ffn_dim", "attention_heads"):
        if config[f"encoder_{key}"] != config[f"decoder_{key}"]:
            raise UserError(f"a model whose `encoder_{key}` and `decoder_{key}` differ is not supported")
    return {
        **sides,
        **dict.fromkeys(["encoder_normalize_before", "decoder_normalize_before"], not is_marian),
        "activation_fn": _ACTIVATIONS[activation],
        "silu": activation in ("swish", "silu"),
        "marian": is_marian,
        "no_scale_embedding": not config.get("scale_embedding", not is_marian),
        "share_all_embeddings": is_tied and config.get("share_encoder_decoder_embeddings", True),
        "share_decoder_input_output_embed": is_tied,
    }


def shape_of(architecture: dict[str, Any]) -> dict[str, Any]:
    """The architecture as settings of the section `model`."""
    return {
        "layers": architecture["encoder_layers"],
        "decoder_layers": architecture["decoder_layers"],
        "width": architecture["encoder_embed_dim"],
        "feed_forward": architecture["encoder_ffn_embed_dim"],
        "heads": architecture["encoder_attention_heads"],
        "pre_norm": bool(architecture.get("encoder_normalize_before")),
    }
