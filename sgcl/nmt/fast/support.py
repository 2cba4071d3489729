"""Which models the fast forward pass fits. A model with any part that is not listed here takes fairseq's own."""

from fairseq.models import transformer
from fairseq.modules import FairseqDropout, MultiheadAttention, SinusoidalPositionalEmbedding, transformer_layer
from torch import nn

from sgcl.nmt.pretrained.adapted import AdaptedDecoder, AdaptedEncoder, AdaptedTransformer

_LAYERS = transformer_layer.TransformerEncoderLayerBase, transformer_layer.TransformerDecoderLayerBase
# By the last word of a part's name. Types must match exactly, because a subclass may compute anything.
_TYPES = {
    "": transformer.TransformerModel,
    "encoder": transformer.TransformerEncoderBase,
    "decoder": transformer.TransformerDecoderBase,
    "embed_tokens": nn.Embedding,
    "embed_positions": SinusoidalPositionalEmbedding,
    "layers": nn.ModuleList,
    **dict.fromkeys(["self_attn", "encoder_attn"], MultiheadAttention),
    **dict.fromkeys(["dropout_module", "activation_dropout_module"], FairseqDropout),
    **dict.fromkeys(["q_proj", "k_proj", "v_proj", "out_proj", "fc1", "fc2", "output_projection"], nn.Linear),
}
_ADAPTED = {"": AdaptedTransformer, "encoder": AdaptedEncoder, "decoder": AdaptedDecoder}
_ACTIVATIONS = nn.functional.relu, nn.functional.silu
# These are called as they are, so any implementation will do.
_NORMS = "layer_norm", "self_attn_layer_norm", "encoder_attn_layer_norm", "final_layer_norm"


def supports(model: nn.Module) -> bool:
    return all(_fits(name.rpartition(".")[2], part) for name, part in model.named_modules(remove_duplicate=False))


def supports_packing(model: nn.Module) -> bool:
    """Packed rows have no room for the tag with which a multilingual model's sources begin."""
    return supports(model) and not getattr(model.encoder, "prefix", None)


def _fits(name: str, part: nn.Module) -> bool:
    # Quantisation noise comes as a hook, and activation checkpointing replaces `forward`.
    is_altered = part._forward_pre_hooks or part._forward_hooks or "forward" in vars(part)
    if is_altered or any(own is not None and key not in ("weight", "bias") for key, own in part._parameters.items()):
        return False
    if name.isdigit() and type(part) in _LAYERS:
        is_plain = getattr(part, "encoder_attn", True) is not None and not getattr(part, "cross_self_attention", False)
        return is_plain and part.activation_fn in _ACTIVATIONS and not part.activation_dropout_module.p
    if type(part) not in (_TYPES.get(name), _ADAPTED.get(name)):
        return name in _NORMS
    # The targets of M2M-100 and NLLB begin with two tokens.
    if isinstance(part, AdaptedDecoder) and len(part.start) > 1:
        return False
    if isinstance(part, MultiheadAttention):
        return part.qkv_same_dim and not (part.dropout_module.p or part.add_zero_attn or part.use_xformers)
    if isinstance(part, nn.Linear):
        # Marian's output has a bias, which is not trained.
        is_output = name == "output_projection"
        return is_output if part.bias is None else not (is_output and part.bias.requires_grad)
    return getattr(part, "embed_positions", True) is not None and not getattr(part, "apply_during_inference", False)
