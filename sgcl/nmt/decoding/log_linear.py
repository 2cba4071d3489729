"""fairseq's beam search under a weighted sum of models' log-probabilities and of scores for single subwords."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator

from sgcl.nmt.decoding.fairseq_engine import encoder_input, subwords_of
from sgcl.nmt.decoding.searching import LENGTH_FACTOR, LENGTH_MARGIN, Subwords
from sgcl.nmt.fast.search import FastEnsemble
from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import StepwiseDecoder


class Steering(NamedTuple):
    model: FairseqEncoderDecoderModel
    weight: float
    reads_source: bool
    """False for the language model."""


class _LogLinear(EnsembleModel):
    """Adds weighted log-probabilities, where fairseq's ensemble averages probabilities."""

    def __init__(self, steering: Sequence[Steering], bonuses: np.ndarray, **options: int) -> None:
        super().__init__([entry.model for entry in steering], **options)
        self._steering = steering
        self._bonuses = torch.from_numpy(bonuses).to(next(self.parameters()))
        self._sentence_of_row = torch.arange(len(bonuses), device=self._bonuses.device)

    def forward_encoder(self, net_input: dict[str, torch.Tensor]) -> list:
        empty = encoder_input(self.models[-1], [[]] * len(self._bonuses))
        return self._encode([net_input if entry.reads_source else empty for entry in self._steering])

    def reorder_encoder_out(self, encoded: list, rows: torch.Tensor) -> list:
        self._sentence_of_row = self._sentence_of_row[rows]
        return super().reorder_encoder_out(encoded, rows)

    def forward_decoder(self, tokens: torch.Tensor, encoded: list, states: list, *_: Any) -> tuple[torch.Tensor, None]:
        scores = self._bonuses[self._sentence_of_row]
        for entry, source, state in zip(self._steering, encoded, states, strict=True):
            scores.add_(self._log_probabilities(entry.model, tokens, source, state), alpha=entry.weight)
        return scores, None

    def _encode(self, inputs: list[dict[str, torch.Tensor]]) -> list:
        return [model.encoder.forward_torchscript(given) for model, given in zip(self.models, inputs, strict=True)]

    def _log_probabilities(self, model: Any, tokens: torch.Tensor, source: Any, state: dict) -> torch.Tensor:
        output = model.decoder(tokens, encoder_out=source, incremental_state=state)
        return model.get_normalized_probs(output, log_probs=True)[:, -1]


class _FastLogLinear(_LogLinear, FastEnsemble):
    def _encode(self, inputs: list[dict[str, torch.Tensor]]) -> list:
        self._decoders = list(map(StepwiseDecoder, self.models, [given["src_tokens"] for given in inputs]))
        return self._decoders

    def _log_probabilities(self, model: Any, tokens: torch.Tensor, source: Any, state: dict) -> torch.Tensor:
        return source.next_scores(tokens).log_softmax(dim=1)


@torch.no_grad()
def steered_search(
    steering: Sequence[Steering], bonuses_of: Callable[[Subwords], np.ndarray], beam: int, sources: list[Subwords]
) -> list[list[tuple[Subwords, float]]]:
    """Each source's finished beam with its scores. `bonuses_of` gives what each subword adds, for one source."""
    reader = steering[0].model
    dictionary = reader.decoder.dictionary
    # A model with weight 0 would only cost time.
    used = [entry for entry in steering if entry.weight] or steering[:1]
    bonuses, is_fast = np.stack(list(map(bonuses_of, sources))), all(supports(entry.model) for entry in used)
    ensemble = _FastLogLinear(used, bonuses, beam=beam) if is_fast else _LogLinear(used, bonuses)
    generator = SequenceGenerator(
        ensemble, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN, normalize_scores=False
    )
    found = generator.generate([], {"net_input": encoder_input(reader, sources)})
    return [[(subwords_of(dictionary, one), float(one["score"])) for one in candidates] for candidates in found]
