"""Greedy and beam search: on the fast forward pass where it fits the models, and otherwise on fairseq's."""

from collections.abc import Sequence
from typing import Any

import torch
from fairseq.models.transformer import TransformerModel
from fairseq.sequence_generator import EnsembleModel

from sgcl.config.decoding import Decoding
from sgcl.nmt.decoding.fairseq_engine import beam_search, encoder_input
from sgcl.nmt.decoding.searching import Search, Subwords, longest_output
from sgcl.nmt.fast.support import supports
from sgcl.nmt.fast.transformer import StepwiseDecoder


class FastEnsemble(EnsembleModel):
    """For fairseq's `SequenceGenerator`. The decoders hold their own states, in place of the encoders' outputs."""

    def __init__(self, models: Sequence[TransformerModel], beam: int) -> None:
        super().__init__(models)
        # fairseq narrows a beam that is wider than the vocabulary.
        self._beam = min(beam, len(models[0].decoder.dictionary) - 1)
        self._decoders: list[StepwiseDecoder] = []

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


def ensemble_of(models: list[TransformerModel], beam: int) -> EnsembleModel:
    return FastEnsemble(models, beam) if all(map(supports, models)) else EnsembleModel(models)


def ensemble_search(models: list[TransformerModel], beam: int, decoding: Decoding | None = None) -> Search:
    return beam_search(ensemble_of(models, beam), beam, decoding)


def greedy_search(model: TransformerModel) -> Search:
    """Gives what a beam of 1 gives, but sooner, which counts because every validation runs it."""
    if not supports(model):
        return beam_search(EnsembleModel([model]), beam=1)
    dictionary, end = model.decoder.dictionary, model.decoder.dictionary.eos()

    @torch.no_grad()
    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        padded, longest = encoder_input(model, sources)["src_tokens"], max(map(longest_output, sources))
        decoder = StepwiseDecoder(model, padded)
        tokens = padded.new_full((len(sources), longest + 2), end)
        rows = torch.arange(len(sources), device=tokens.device)
        unfinished = torch.ones_like(rows, dtype=torch.bool)
        for step in range(longest):
            scores = decoder.next_scores(tokens[rows, : step + 1])
            scores[:, [dictionary.pad()] if step else [dictionary.pad(), end]] = -torch.inf
            # NumPy's argmax is several times faster on the CPU.
            best = scores.argmax(dim=1) if scores.is_cuda else torch.from_numpy(scores.numpy().argmax(axis=1))
            tokens[rows, step + 1] = best
            unfinished &= best != end
            if not len(kept := unfinished.nonzero()[:, 0]):
                break
            # Dropping finished sentences copies all states, so it waits until there are enough of them.
            if len(kept) <= 0.75 * len(rows):
                rows, unfinished = rows[kept], unfinished[kept]
                decoder.keep(kept)
        return [[[dictionary[token] for token in row[: row.index(end)]]] for row in tokens[:, 1:].tolist()]

    return search
