"""A Transformer for CTranslate2, without torch.

CTranslate2's own converter would unpickle the checkpoint, does not know the adapted Transformer, and takes seconds to
import fairseq.
"""

from pathlib import Path
from typing import Any

import numpy as np
from ctranslate2.specs import Activation, TransformerSpec

from sgcl.config.decoding import Decoding
from sgcl.corpus.subwords.vocabulary import dictionary_rows
from sgcl.errors import UserError
from sgcl.pretrained.checkpoint_settings import architecture_of, weights_of

_ACTIVATIONS = {"relu": "RELU", "gelu": "GELU", "gelu_accurate": "GELUTanh", "gelu_fast": "GELUTanh", "swish": "SWISH"}
# fairseq's dictionaries begin with these. CTranslate2 has another name for the padding.
_SPECIAL, _PADDING, _END = ["<s>", "<blank>", "</s>", "<unk>"], 1, 2
_POSITIONS = 1100
Weights = dict[str, np.ndarray]


def convert_checkpoint(checkpoint: Path, folder: Path, decoding: Decoding) -> list[list[str]]:
    """Returns the tokens that must begin each source, and those that must begin each translation."""
    options, weights = architecture_of(checkpoint), weights_of(checkpoint)
    activation = "swish" if options.get("silu") else options["activation_fn"]
    if activation not in _ACTIVATIONS:
        raise UserError(f"CTranslate2 lacks the activation '{activation}'. Set `evaluation.engine` to `fairseq`.")
    spec = TransformerSpec.from_config(
        (options["encoder_layers"], options["decoder_layers"]),
        options["encoder_attention_heads"],
        pre_norm=options["encoder_normalize_before"],
        activation=getattr(Activation, _ACTIVATIONS[activation]),
        layernorm_embedding=options.get("layernorm_embedding", False),
    )
    if options["decoder_normalize_before"] and options.get("no_decoder_final_norm"):
        del spec.decoder.layer_norm
    _fill_stack(spec.encoder, spec.encoder.embeddings[0], "encoder", weights, options)
    _fill_stack(spec.decoder, spec.decoder.embeddings, "decoder", weights, options)
    _fill_linear(projection := spec.decoder.projection, weights, "decoder.output_projection")
    source, target = (
        [*_SPECIAL, *(subword for subword, _ in dictionary_rows(checkpoint.with_name(f"dict.{side}.txt")))]
        for side in ("source", "target")
    )
    if biases := decoding.biases(target):
        projection.bias = np.array(biases, np.float32) + weights.get("decoder.output_projection.bias", 0)
    spec.register_source_vocabulary(source)
    spec.register_target_vocabulary(target)
    spec.config.decoder_start_token, *forced = (target[one] for one in options.get("decoder_start") or [_END])
    spec.config.add_source_eos = True
    spec.validate()
    spec.optimize()
    folder.mkdir(parents=True, exist_ok=True)
    spec.save(str(folder))
    return [[source[one] for one in options.get("source_prefix", [])], forced]


def _fill_stack(stack: Any, embeddings: Any, name: str, weights: Weights, options: dict[str, Any]) -> None:
    embeddings.weight = weights[f"{name}.embed_tokens.weight"]
    width = embeddings.weight.shape[1]
    stack.scale_embeddings = 1.0 if options.get("no_scale_embedding") else width**0.5
    learnt = weights.get(f"{name}.embed_positions.weight")
    # fairseq's first position follows the row of its padding.
    stack.position_encodings.encodings = (
        _sinusoids(width, options.get("marian", False)) if learnt is None else learnt[_PADDING + 1 :]
    )
    for norm in ("layer_norm", "layernorm_embedding"):
        if hasattr(stack, norm):
            _fill_norm(getattr(stack, norm), weights, f"{name}.{norm}")
    for number, layer in enumerate(stack.layer):
        own = f"{name}.layers.{number}"
        _fill_attention(layer.self_attention, weights, f"{own}.self_attn", ["qkv"])
        if name == "decoder":
            _fill_attention(layer.attention, weights, f"{own}.encoder_attn", ["q", "kv"])
        _fill_norm(layer.ffn.layer_norm, weights, f"{own}.final_layer_norm")
        _fill_linear(layer.ffn.linear_0, weights, f"{own}.fc1")
        _fill_linear(layer.ffn.linear_1, weights, f"{own}.fc2")


def _sinusoids(width: int, is_marian: bool) -> np.ndarray:
    half, first = width // 2, 0 if is_marian else _PADDING + 1
    angles = np.arange(first, first + _POSITIONS)[:, None] / 10000 ** (np.arange(half) / (half - (not is_marian)))
    return np.hstack([np.sin(angles), np.cos(angles)]).astype(np.float32)


def _fill_attention(attention: Any, weights: Weights, name: str, fused: list[str]) -> None:
    """`fused` tells which of the queries, keys and values share a matrix."""
    _fill_norm(attention.layer_norm, weights, f"{name}_layer_norm")
    for linear, parts in zip(attention.linear, [*fused, ["out"]], strict=True):
        _fill_linear(linear, weights, *(f"{name}.{part}_proj" for part in parts))


def _fill_linear(linear: Any, weights: Weights, *names: str) -> None:
    for kind in ("weight", "bias"):
        if f"{names[0]}.{kind}" in weights:
            setattr(linear, kind, np.concatenate([weights[f"{name}.{kind}"] for name in names]))


def _fill_norm(norm: Any, weights: Weights, name: str) -> None:
    norm.gamma, norm.beta = weights[f"{name}.weight"], weights[f"{name}.bias"]
