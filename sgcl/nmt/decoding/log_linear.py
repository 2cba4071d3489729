"""Beam search under a weighted sum of models' log-probabilities and of scores for single subwords."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import EnsembleModel
from torch.nn.utils.rnn import pad_sequence

from sgcl.corpus.subwords.memory import BITS, ORDER, Pieces
from sgcl.nmt.decoding.fairseq_engine import encoder_input
from sgcl.nmt.decoding.searching import Subwords
from sgcl.nmt.fast.beam import candidates
from sgcl.nmt.fast.search import FastEnsemble
from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import StepwiseDecoder


class Steering(NamedTuple):
    model: FairseqEncoderDecoderModel
    weight: float
    reads_source: bool
    """False for the language model."""


class _OpenPieces:
    """For each row of a search, the pieces of the memory that it has not yet written."""

    def __init__(self, pieces: Sequence[Pieces], device: torch.device) -> None:
        keys, values = (
            pad_sequence([*map(torch.from_numpy, part)], True).to(device) for part in zip(*pieces, strict=True)
        )
        self._contexts, self._subwords, self._values = keys >> BITS, (keys % 2**BITS - 1).clamp(min=0), values.float()
        self._offered = torch.zeros_like(self._values)

    def keep(self, rows: torch.Tensor) -> None:
        self._values, self._offered = self._values.index_select(0, rows), self._offered.index_select(0, rows)

    def add_to(self, scores: torch.Tensor, tokens: torch.Tensor, sentences: torch.Tensor) -> None:
        contexts, subwords = (part.index_select(0, sentences) for part in (self._contexts, self._subwords))
        self._values -= self._offered * (subwords == tokens[:, -1:])
        fits, context = contexts == 0, torch.zeros_like(tokens[:, :1])
        for distance in range(1, min(ORDER, tokens.shape[1])):
            context |= tokens[:, -distance, None] + 1 << BITS * (distance - 1)
            fits |= contexts == context
        self._offered = self._values * fits
        scores.scatter_add_(1, subwords, self._offered.to(scores))


class _LogLinear(EnsembleModel):
    """Adds weighted log-probabilities, where fairseq's ensemble averages probabilities."""

    def __init__(self, steering: Sequence[Steering], bonuses: np.ndarray, pieces: list[Pieces]) -> None:
        super().__init__([entry.model for entry in steering])
        self._steering = steering
        self._bonuses = torch.from_numpy(bonuses).to(next(self.parameters()))
        self._sentence_of_row = torch.arange(len(bonuses), device=self._bonuses.device)
        self._pieces = _OpenPieces(pieces, self._bonuses.device) if pieces else None

    def forward_encoder(self, net_input: dict[str, torch.Tensor]) -> list:
        empty = encoder_input(self.models[-1], [[]] * len(self._bonuses))
        return self._encode([net_input if entry.reads_source else empty for entry in self._steering])

    def reorder_encoder_out(self, encoded: list, rows: torch.Tensor) -> list:
        self._sentence_of_row = self._sentence_of_row[rows]
        if self._pieces:
            self._pieces.keep(rows)
        return super().reorder_encoder_out(encoded, rows)

    def forward_decoder(self, tokens: torch.Tensor, encoded: list, states: list, *_: Any) -> tuple[torch.Tensor, None]:
        scores = self._bonuses[self._sentence_of_row]
        if self._pieces:
            self._pieces.add_to(scores, tokens, self._sentence_of_row)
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


def steered_search(
    steering: Sequence[Steering], bonuses: np.ndarray, pieces: list[Pieces], beam: int, sources: list[Subwords]
) -> list[list[Subwords]]:
    """Each source's finished beam, the best first.

    For each source, `bonuses` has what each subword adds. `pieces` has what n-grams add, or is empty.
    """
    # A model with weight 0 would only cost time.
    used = [entry for entry in steering if entry.weight] or steering[:1]
    is_fast = all(supports(entry.model) for entry in used)
    return candidates(
        (_FastLogLinear if is_fast else _LogLinear)(used, bonuses, pieces), beam, sources, per_token=False
    )
