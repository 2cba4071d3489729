"""fairseq's beam search under a weighted sum of models' log-probabilities and of scores for single subwords."""

from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator

from sgcl.nmt.fairseq_engine import encoder_input, subwords_of
from sgcl.nmt.searching import LENGTH_FACTOR, LENGTH_MARGIN, Subwords


class Steering(NamedTuple):
    model: FairseqEncoderDecoderModel
    weight: float
    reads_source: bool
    """The language model does not."""


class _LogLinear(EnsembleModel):
    """`EnsembleModel` itself averages probabilities."""

    def __init__(self, steering: Sequence[Steering], sources: list[Subwords], bonuses: np.ndarray) -> None:
        super().__init__([entry.model for entry in steering])
        self._steering, self._sources = steering, sources
        self._bonuses = torch.from_numpy(bonuses).to(next(self.parameters()))
        self._sentence_of_row = torch.arange(len(sources), device=self._bonuses.device)

    def forward_encoder(self, net_input: dict[str, torch.Tensor]) -> list[Any]:
        nothing = encoder_input(self.models[-1], [[]] * len(self._sources))
        return [entry.model.encoder(**(net_input if entry.reads_source else nothing)) for entry in self._steering]

    def reorder_encoder_out(self, encoder_outs: list[Any], new_order: torch.Tensor) -> list[Any]:
        self._sentence_of_row = self._sentence_of_row[new_order]
        return super().reorder_encoder_out(encoder_outs, new_order)

    def forward_decoder(
        self, tokens: torch.Tensor, encoder_outs: list[Any], incremental_states: list[Any], temperature: float = 1.0
    ) -> tuple[torch.Tensor, None]:
        scores = self._bonuses[self._sentence_of_row]
        for (model, weight, _), encoded, state in zip(self._steering, encoder_outs, incremental_states, strict=True):
            logits = model.decoder(tokens, encoder_out=encoded, incremental_state=state)[0][:, -1]
            scores.add_(logits.log_softmax(dim=1), alpha=weight)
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
    ensemble = _LogLinear(used, sources, np.stack(list(map(bonuses_of, sources))))
    generator = SequenceGenerator(
        ensemble, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN, normalize_scores=False
    )
    found = generator.generate([], {"net_input": encoder_input(reader, sources)})
    return [[(subwords_of(dictionary, one), float(one["score"])) for one in candidates] for candidates in found]
