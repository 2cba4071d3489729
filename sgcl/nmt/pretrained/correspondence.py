"""Which weights and tokens of a model in transformers are which in fairseq. Import and export both follow it."""

from typing import Any

import torch
from fairseq.models.transformer import TransformerModel

from sgcl.errors import UserError
from sgcl.nmt.decoding.fairseq_engine import encoder_input
from sgcl.nmt.pretrained.importing import Weights

SOURCE, TARGET = "encoder.embed_tokens.weight", "decoder.embed_tokens.weight"
OUTPUT, _BIAS = "decoder.output_projection.weight", "decoder.output_projection.bias"
# The bias of Marian's padding, which is never to be written, and of fairseq's, which Marian lacks.
_NEVER = -50.0
_TOLERANCE = 1e-3


class Correspondence:
    def __init__(self, model: Any, tokenizer: Any) -> None:
        """Takes a model and a tokenizer of transformers."""
        self._model, self._is_marian = model, model.config.model_type == "marian"
        # Marian's decoder starts from its padding, which here takes the place of `<s>`.
        first, pad = (model.config.decoder_start_token_id, None) if self._is_marian else (0, model.config.pad_token_id)
        special = [first, pad, model.config.eos_token_id, tokenizer.unk_token_id]
        sizes = [len(stack.embed_tokens.weight) for stack in (model.get_encoder(), model.get_decoder())]
        if len(set(special)) < len(special) or not all(one is None or 0 <= one < min(sizes) for one in special):
            raise UserError(f"the model's special tokens have numbers that sgcl does not support: {special}")
        self.source, self.target = ([*special, *(n for n in range(size) if n not in special)] for size in sizes)
        """For each entry of fairseq's dictionary, the token's number in transformers."""

    def to_fairseq(self) -> Weights:
        theirs = self._model.state_dict()
        weights = {name.removeprefix("model."): value for name, value in theirs.items() if _is_of_layers(name)}
        by_memory: dict[int, torch.Tensor] = {}
        for ours, (name, numbers) in self._by_token().items():
            # A shared matrix can be most of a model, so it is reordered only once.
            if (place := theirs[name].data_ptr()) not in by_memory:
                rows = theirs[name].flatten() if ours == _BIAS else theirs[name]
                by_memory[place] = rows[[number or 0 for number in numbers]]
                if ours == _BIAS:
                    by_memory[place][:2] = _NEVER
                elif self._is_marian:
                    by_memory[place][1] = 0
            weights[ours] = by_memory[place]
        return weights | {f"{stack}.version": torch.tensor([3.0]) for stack in ("encoder", "decoder")}

    @torch.no_grad()
    def load(self, weights: Weights) -> None:
        """Copy fairseq's weights into the model of transformers."""
        theirs = self._model.state_dict()
        for name in filter(_is_of_layers, theirs):
            theirs[name].copy_(weights[name.removeprefix("model.")])
        for ours, (name, numbers) in self._by_token().items():
            own = [index for index, number in enumerate(numbers) if number is not None]
            other = [numbers[index] for index in own]
            (theirs[name][0] if ours == _BIAS else theirs[name])[other] = weights[ours][own]

    @torch.no_grad()
    def require_same_scores(self, ours: TransformerModel) -> None:
        """Guards against any variant of an architecture that sgcl does not know of."""
        dictionary, size = ours.encoder.dictionary, min(len(self.source), len(self.target))
        words = torch.linspace(dictionary.nspecial, size - 1, 12).long().tolist()
        inputs = encoder_input(ours, [[dictionary[word] for word in words]])
        found = ours(**inputs, prev_output_tokens=torch.tensor([[dictionary.eos(), *words]]))[0][0]
        source = [*getattr(ours.encoder, "prefix", []), *inputs["src_tokens"][0].tolist()]
        target = [*getattr(ours.decoder, "start", [dictionary.eos()]), *words]
        expected = self._model(
            input_ids=torch.tensor([[self.source[token] for token in source]]),
            decoder_input_ids=torch.tensor([[self.target[token] for token in target]]),
        ).logits[0, -len(found) :]
        own, other = list(range(2, len(self.target))), self.target[2:]
        if not (gap := (found[:, own] - expected[:, other]).abs().max()) <= _TOLERANCE * expected.abs().max():
            raise UserError(f"fairseq and transformers compute other scores with this model (by up to {gap:.2g})")

    def _by_token(self) -> dict[str, tuple[str, list[Any]]]:
        return {
            SOURCE: (f"model.{SOURCE}", self.source),
            TARGET: (f"model.{TARGET}", self.target),
            OUTPUT: ("lm_head.weight", self.target),
            **({_BIAS: ("final_logits_bias", self.target)} if self._is_marian else {}),
        }


def _is_of_layers(name: str) -> bool:
    return name.startswith(("model.encoder.layer", "model.decoder.layer"))
