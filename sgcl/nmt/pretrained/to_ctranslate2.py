"""A Transformer for CTranslate2, whose own converter would unpickle it, and does not know the adapted one."""

import copy
from pathlib import Path
from typing import Any

import torch
from ctranslate2.converters import Converter
from ctranslate2.converters import fairseq as converting

from sgcl.nmt.checkpoint_loading import load_model


class _Converter(Converter):
    def __init__(self, model: Any, first_token: str) -> None:
        self._model, self._first_token = model, first_token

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
        spec.config.decoder_start_token = self._first_token
        spec.config.add_source_eos = True
        return spec


def convert_checkpoint(checkpoint: Path, folder: Path) -> list[list[str]]:
    """Returns the tokens that must begin each source, and those that must begin each translation."""
    model = load_model(checkpoint).eval()
    encoder, decoder = model.encoder, model.decoder
    first, *forced = (decoder.dictionary[one] for one in getattr(decoder, "start", [decoder.dictionary.eos()]))
    _Converter(model, first).convert(str(folder))
    return [[encoder.dictionary[one] for one in getattr(encoder, "prefix", [])], forced]
