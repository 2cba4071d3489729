"""An adapted Transformer for CTranslate2, whose converter knows only fairseq's own architectures."""

import copy
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import Converter
from ctranslate2.converters import fairseq as converting

from sgcl.nmt.decoding.fairseq_engine import load_models
from sgcl.nmt.devices import Device


class _Converter(Converter):
    def __init__(self, model: Any) -> None:
        self._model = model

    @torch.no_grad()
    def _load(self) -> Any:
        encoder, decoder, options = self._model.encoder, self._model.decoder, copy.copy(self._model.args)
        options.arch = "transformer"
        options.activation_fn = "swish" if getattr(options, "silu", False) else options.activation_fn
        spec = converting._get_model_spec(options)
        converting.set_transformer_encoder(spec.encoder, encoder)
        converting.set_transformer_decoder(spec.decoder, decoder)
        spec.register_source_vocabulary(converting._get_vocab(encoder.dictionary))
        spec.register_target_vocabulary(converting._get_vocab(decoder.dictionary))
        spec.config.decoder_start_token = decoder.dictionary[decoder.start[0]]
        spec.config.add_source_eos = True
        return spec


def convert_adapted(checkpoint: Path, folder: Path) -> list[list[str]]:
    """Returns the tokens that must begin each source, and those that must begin each translation."""
    [model] = load_models([checkpoint], Device(0, 1))
    _Converter(model).convert(str(folder))
    encoder, decoder = model.encoder, model.decoder
    return [[encoder.dictionary[one] for one in encoder.prefix], [decoder.dictionary[one] for one in decoder.start[1:]]]
