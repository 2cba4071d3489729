"""fairseq's beam search under a weighted sum of models' log-probabilities and of scores for single subwords."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import SequenceGenerator

from sgcl.nmt.decoding.fairseq_engine import encoder_input, subwords_of
from sgcl.nmt.decoding.searching import LENGTH_FACTOR, LENGTH_MARGIN, Subwords
from sgcl.nmt.fast.search import FastEnsemble
from sgcl.nmt.fast.transformer import StepwiseDecoder


class Steering(NamedTuple):
    model: FairseqEncoderDecoderModel
    weight: float
    reads_source: bool
    """The language model does not."""


class _LogLinear(FastEnsemble):
    """An ensemble itself averages probabilities."""

    def __init__(self, steering: Sequence[Steering], beam: int, bonuses: np.ndarray) -> None:
        super().__init__([entry.model for entry in steering], beam)
        self._steering = steering
        self._bonuses = torch.from_numpy(bonuses).to(next(self.parameters()))
        self._sentence_of_row = torch.arange(len(bonuses), device=self._bonuses.device)

    def forward_encoder(self, net_input: dict[str, torch.Tensor]) -> list[StepwiseDecoder]:
        nothing = encoder_input(self.models[-1], [[]] * len(self._bonuses))
        self._decoders = [
            StepwiseDecoder(entry.model, (net_input if entry.reads_source else nothing)["src_tokens"])
            for entry in self._steering
        ]
        return self._decoders

    def reorder_encoder_out(self, decoders: list[StepwiseDecoder], rows: torch.Tensor) -> list[StepwiseDecoder]:
        self._sentence_of_row = self._sentence_of_row[rows]
        return decoders

    def forward_decoder(self, tokens: torch.Tensor, *unused: Any) -> tuple[torch.Tensor, None]:
        scores = self._bonuses[self._sentence_of_row]
        for entry, decoder in zip(self._steering, self._decoders, strict=True):
            scores.add_(decoder.next_scores(tokens).log_softmax(dim=1), alpha=entry.weight)
        return scores, None


@torch.no_grad()
def steered_search(
    steering: Sequence[Steering], bonuses_of: Callable[[Subwords], np.ndarray], beam: int, sources: list[Subwords]
) -> list[list[tuple[Subwords, float]]]:
    """Each source's finished beam with its scores. `bonuses_of` gives what each subword adds, for one source."""
    reader = steering[0].model
    dictionary = reader.decoder.dictionary
    # A model without weight would only cost time.
    used = [entry for entry in steering if entry.weight] or steering[:1]
    ensemble = _LogLinear(used, beam, np.stack(list(map(bonuses_of, sources))))
    generator = SequenceGenerator(
        ensemble, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN, normalize_scores=False
    )
    found = generator.generate([], {"net_input": encoder_input(reader, sources)})
    return [[(subwords_of(dictionary, one), float(one["score"])) for one in candidates] for candidates in found]
