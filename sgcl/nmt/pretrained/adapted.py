"""fairseq's Transformer with the peculiarities of Marian, M2M-100 and NLLB.

The model reads and writes plain subwords, so the trainer and the searches need not know of them.
"""

from argparse import Namespace
from typing import Any

import torch
from fairseq.models import register_model, register_model_architecture
from fairseq.models.transformer import (
    TransformerConfig,
    TransformerDecoderBase,
    TransformerEncoderBase,
    TransformerModel,
    base_architecture,
)
from torch import Tensor, nn

from sgcl.pretrained.checkpoint_settings import ADAPTED

_POSITIONS = 1100


def is_adapted(architecture: dict[str, Any]) -> bool:
    return any(architecture.get(key) for key in ("marian", "silu", "source_prefix", "decoder_start"))


def behind(first: list[int], tokens: Tensor) -> Tensor:
    return torch.cat([*(tokens.new_full((len(tokens), 1), token) for token in first), tokens], dim=1)


class AdaptedEncoder(TransformerEncoderBase):
    prefix: list[int]

    def forward(self, src_tokens: Tensor, *arguments: Any, **options: Any) -> dict[str, list[Tensor]]:
        # Padding may follow the prefix, since positions skip it.
        return super().forward(behind(self.prefix, src_tokens), *arguments, **options)


class AdaptedDecoder(TransformerDecoderBase):
    start: list[int]
    """The tokens that begin each target, in place of the end symbol with which fairseq begins."""

    def extract_features(
        self, previous: Tensor, encoder_out: Any, incremental_state: dict | None = None, **options: Any
    ) -> tuple[Tensor, dict[str, Any]]:
        tokens = behind(self.start, previous[:, 1:])
        if incremental_state is not None and previous.shape[1] == 1:
            for length in range(1, len(self.start)):
                super().extract_features(tokens[:, :length], encoder_out, incremental_state, **options)
        states, extra = super().extract_features(tokens, encoder_out, incremental_state, **options)
        return states[:, -previous.shape[1] :], extra


@register_model(ADAPTED)
class AdaptedTransformer(TransformerModel):
    @classmethod
    def build_model(cls, args: Namespace, task: Any) -> "AdaptedTransformer":
        model = super().build_model(args, task)
        encoder, decoder = model.encoder, model.decoder
        encoder.prefix = getattr(args, "source_prefix", [])
        decoder.start = getattr(args, "decoder_start", None) or [decoder.dictionary.eos()]
        # fairseq's own `swish` is broken.
        for layer in (*encoder.layers, *decoder.layers) if getattr(args, "silu", False) else ():
            layer.activation_fn = nn.functional.silu
        if getattr(args, "marian", False):
            _as_marian(model)
        return model

    @classmethod
    def build_encoder(cls, args: Any, dictionary: Any, embedding: nn.Module) -> AdaptedEncoder:
        return AdaptedEncoder(TransformerConfig.from_namespace(args), dictionary, embedding)

    @classmethod
    def build_decoder(cls, args: Any, dictionary: Any, embedding: nn.Module) -> AdaptedDecoder:
        return AdaptedDecoder(TransformerConfig.from_namespace(args), dictionary, embedding)


register_model_architecture(ADAPTED, ADAPTED)(base_architecture)


def _as_marian(model: AdaptedTransformer) -> None:
    decoder, width = model.decoder, model.decoder.embed_dim
    angles = torch.arange(_POSITIONS).double()[:, None] / 10000 ** (torch.arange(0, width, 2).double() / width)
    table = torch.cat([angles.sin(), angles.cos()], dim=1).float()
    for stack in (model.encoder, decoder):
        # fairseq's first position follows the row of its padding.
        stack.embed_positions.weights = nn.functional.pad(table, (0, 0, stack.padding_idx + 1, 0))
    decoder.output_projection.bias = nn.Parameter(torch.zeros(len(decoder.dictionary)), requires_grad=False)
    fixed = decoder.dictionary.bos(), decoder.dictionary.pad()

    def without_fixed_rows(gradient: Tensor) -> Tensor:
        gradient = gradient.clone()
        for row in fixed:
            gradient[row].zero_()
        return gradient

    # Marian's decoder starts from a row of zeros, and converters to other toolkits rely on that.
    decoder.embed_tokens.weight.register_hook(without_fixed_rows)
