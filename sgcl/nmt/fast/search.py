"""Greedy and beam search: on the fast forward pass where it fits the models, and otherwise on fairseq's."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import EnsembleModel

from sgcl.config.decoding import Decoding
from sgcl.nmt.decoding.fairseq_engine import encoder_input
from sgcl.nmt.decoding.searching import Search, Subwords, longest_output
from sgcl.nmt.fast.beam import candidates, looks_for_finished
from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import StepwiseDecoder


class FastEnsemble(EnsembleModel):
    """The decoders hold their own states, in place of the encoders' outputs."""

    def __init__(self, models: Sequence[TransformerModel]) -> None:
        super().__init__(models)
        self._beam = 1
        self._decoders: list[StepwiseDecoder] = []

    def set_decoder_beam_size(self, beam: int) -> None:
        self._beam = beam

    def forward_encoder(self, net_input: dict[str, torch.Tensor]) -> list[StepwiseDecoder]:
        self._decoders = [StepwiseDecoder(model, net_input["src_tokens"]) for model in self.models]
        return self._decoders

    def reorder_encoder_out(self, decoders: list[StepwiseDecoder], rows: torch.Tensor) -> list[StepwiseDecoder]:
        return decoders

    def reorder_incremental_state(self, states: Any, rows: torch.Tensor) -> None:
        for decoder in self._decoders:
            decoder.keep(rows, self._beam)

    def forward_decoder(self, tokens: torch.Tensor, *unused: Any) -> tuple[torch.Tensor, None]:
        first, *others = self._decoders
        if not others:
            return first.next_scores(tokens).log_softmax(dim=1, dtype=torch.float32), None
        total = first.next_scores(tokens).softmax(dim=1, dtype=torch.float32)
        for decoder in others:
            total += decoder.next_scores(tokens).softmax(dim=1, dtype=torch.float32)
        return total.div_(len(self._decoders)).clamp_(min=torch.finfo(total.dtype).tiny).log_(), None


def ensemble_of(models: list[TransformerModel]) -> EnsembleModel:
    return FastEnsemble(models) if all(map(supports, models)) else EnsembleModel(models)


def ensemble_search(models: list[TransformerModel], beam: int, decoding: Decoding | None = None) -> Search:
    """Candidates are ranked by log-probability per token."""
    ensemble = ensemble_of(models)
    if decoding and (biases := decoding.biases(models[0].decoder.dictionary.symbols)):
        added = torch.tensor(biases, device=next(ensemble.parameters()).device)
        ensemble.forward_decoder = partial(_steered, ensemble.forward_decoder, added, decoding.no_repeat)
    return partial(candidates, ensemble, beam, per_token=True)


def _steered(
    forward: Callable, biases: torch.Tensor, no_repeat: int, tokens: torch.Tensor, *states: Any
) -> tuple[torch.Tensor, Any]:
    """The next subword's scores as CTranslate2 has them, which normalises after its ban on repeats."""
    scores, attention = forward(tokens, *states)
    scores = scores + biases
    if 0 < no_repeat < tokens.shape[1]:
        runs = tokens[:, 1:].unfold(1, no_repeat, 1)
        would_repeat = (runs[:, :, :-1] == runs[:, -1:, 1:]).all(dim=2)
        scores.scatter_add_(1, runs[:, :, -1], torch.where(would_repeat, -torch.inf, 0.0))
    return scores.log_softmax(dim=1), attention


def greedy_search(model: TransformerModel) -> Search:
    """Gives what a beam of 1 gives, but sooner, which counts because every validation runs it."""
    if not supports(model):
        return ensemble_search([model], beam=1)
    dictionary, end = model.decoder.dictionary, model.decoder.dictionary.eos()

    @torch.no_grad()
    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        padded, longest = encoder_input(model, sources)["src_tokens"], max(map(longest_output, sources))
        decoder = StepwiseDecoder(model, padded)
        tokens = padded.new_full((len(sources), longest + 2), end)
        rows = torch.arange(len(sources), device=tokens.device)
        unfinished = torch.ones_like(rows, dtype=torch.bool)
        for step in range(longest):
            scores = decoder.next_scores(tokens[:, : step + 1].index_select(0, rows))
            scores[:, dictionary.pad()] = -torch.inf
            if step == 0:
                scores[:, end] = -torch.inf
            # NumPy's argmax is several times faster on the CPU.
            best = scores.argmax(dim=1) if scores.is_cuda else torch.from_numpy(scores.numpy().argmax(axis=1))
            tokens[rows, step + 1] = best
            unfinished &= best != end
            if not looks_for_finished(step, tokens):
                continue
            if not len(kept := unfinished.nonzero()[:, 0]):
                break
            # Dropping finished sentences copies all states, so it waits until there are enough of them.
            if len(kept) <= 0.75 * len(rows):
                rows, unfinished = rows[kept], unfinished[kept]
                decoder.keep(kept)
        return [[[dictionary[token] for token in row[: row.index(end)]]] for row in tokens[:, 1:].tolist()]

    return search
