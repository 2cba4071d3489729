"""fairseq's beam search, with the same results. That one waits for a GPU several times at each token."""

from typing import Any

import torch
from fairseq.sequence_generator import EnsembleModel
from torch import Tensor

from sgcl.errors import UserError
from sgcl.nmt.decoding.fairseq_engine import encoder_input
from sgcl.nmt.decoding.searching import Hypothesis, Subwords, longest_output

_STEPS_BETWEEN_WAITS = 8


def looks_for_finished(step: int, tokens: Tensor) -> bool:
    """Learning which sentences are finished waits for a GPU, so there they go on for a few tokens."""
    return not tokens.is_cuda or (step + 1) % _STEPS_BETWEEN_WAITS == 0


class _Finished:
    """Each sentence's first `beam` candidates that have ended. One more slot takes whatever else is written."""

    def __init__(self, tokens: Tensor, beam: int) -> None:
        sentences, self._beam = len(tokens) // beam, beam
        self.tokens = tokens.new_zeros(sentences, beam + 1, tokens.shape[1])
        self.scores = torch.full((sentences, beam + 1), -torch.inf, device=tokens.device)
        self._open, self._counts = (
            torch.arange(sentences, device=tokens.device)[:, None],
            tokens.new_zeros(sentences, 1),
        )

    def add(self, ends: Tensor, tokens: Tensor, scores: Tensor) -> None:
        """Each argument is [open sentences, beam]. Only the candidates that `ends` marks are kept."""
        counts = self._counts + ends.cumsum(dim=1)
        slots = torch.where(ends, counts - 1, self._beam).clamp_(max=self._beam)
        self.tokens[self._open, slots], self.scores[self._open, slots], self._counts = tokens, scores, counts[:, -1:]

    def close_full_sentences(self) -> Tensor:
        """Returns the places of those that stay open."""
        kept = (self._counts[:, 0] < self._beam).nonzero()[:, 0]
        self._open, self._counts = self._open[kept], self._counts[kept]
        return kept


@torch.no_grad()
def candidates(ensemble: EnsembleModel, beam: int, sources: list[Subwords], per_token: bool) -> list[list[Subwords]]:
    """The finished beam of each source, ranked by its score: the sum over its tokens, or `per_token` their mean."""
    dictionary, inputs = ensemble.eval().single_model.decoder.dictionary, encoder_input(ensemble.single_model, sources)
    end, beam, device = dictionary.eos(), min(beam, len(dictionary) - 1), inputs["src_tokens"].device
    longest = min(max(map(longest_output, sources)), ensemble.max_decoder_positions() - 1)
    ensemble.set_decoder_beam_size(beam)
    rows = torch.arange(len(sources) * beam, device=device) // beam
    encoded = ensemble.reorder_encoder_out(ensemble.forward_encoder(inputs), rows)
    tokens, states = rows.new_full((len(rows), longest + 2), end), [dict[str, Any]() for _ in ensemble.models]
    # At first a sentence's rows are alike, so only one counts.
    totals, finished = torch.zeros(len(sources), beam, device=device), _Finished(tokens, beam)
    totals[:, 1:] = -torch.inf
    for step in range(longest + 1):
        scores = ensemble.forward_decoder(tokens[:, : step + 1], encoded, states)[0]
        scores[:, dictionary.pad()] = -torch.inf
        if step == 0:
            scores[:, end] = -torch.inf
        if step == longest:
            scores[:, :end] = scores[:, end + 1 :] = -torch.inf
        totals, rows, words = _best_continuations(totals, scores)
        ends = (words == end) & (totals > -torch.inf)
        finished.add(ends[:, :beam], tokens[rows[:, :beam]], totals[:, :beam] / (step + 1 if per_token else 1))
        going_on = ends.to(torch.uint8).argsort(dim=1, stable=True)[:, :beam]
        totals, rows, words = (part.gather(1, going_on) for part in (totals, rows, words))
        if looks_for_finished(step, tokens):
            if not len(kept := finished.close_full_sentences()):
                break
            totals, rows, words = totals[kept], rows[kept], words[kept]
        tokens = tokens[rows := rows.flatten()]
        tokens[:, step + 1] = words.flatten()
        ensemble.reorder_incremental_state(states, rows)
        encoded = ensemble.reorder_encoder_out(encoded, rows)

    def ranked(rows: list[list[int]], scores: list[float]) -> list[Subwords]:
        ended = [(row, score) for row, score in zip(rows, scores, strict=True) if score > -torch.inf]
        if not ended:
            raise UserError("the model gives no finite score to any translation. Its weights may be damaged.")
        ended.sort(key=lambda one: -one[1])
        return [Hypothesis([dictionary[token] for token in row[: row.index(end)]], score) for row, score in ended]

    return list(map(ranked, finished.tokens[:, :beam, 1:].tolist(), finished.scores[:, :beam].tolist()))


def _best_continuations(totals: Tensor, scores: Tensor) -> tuple[Tensor, Tensor, Tensor]:
    """Their totals, rows and words. They are twice the beam, since each row may end."""
    sentences, beam = totals.shape
    of_row, words = scores.topk(min(2 * beam, scores.shape[1]), dim=1, sorted=False)
    sums = (totals.reshape(-1, 1) + of_row).nan_to_num_(nan=-torch.inf, neginf=-torch.inf)
    totals, places = sums.view(sentences, -1).topk(2 * beam, dim=1)
    first_rows = torch.arange(0, sentences * beam, beam, device=places.device)[:, None]
    return totals, first_rows + places // words.shape[1], words.view(sentences, -1).gather(1, places)
