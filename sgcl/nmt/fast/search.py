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

    def __init__(self, models: Sequence[TransformerModel], gives_logits: bool = False) -> None:
        """One model's logits suffice to find the likeliest token."""
        super().__init__(models)
        self._beam, self._gives_logits = 1, gives_logits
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
        if self._gives_logits:
            return first.next_scores(tokens), None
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

    def likeliest(scores: torch.Tensor, _: torch.Tensor) -> torch.Tensor:
        # NumPy's argmax is several times faster on the CPU.
        return scores.argmax(dim=1) if scores.is_cuda else torch.from_numpy(scores.numpy().argmax(axis=1))

    return partial(single_paths, FastEnsemble([model], gives_logits=True), 1, likeliest)


@torch.no_grad()
def single_paths(
    ensemble: EnsembleModel,
    count: int,
    choose: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
    sources: list[Subwords],
) -> list[list[Subwords]]:
    """So many candidates for each source. `choose` picks the open ones' tokens, by their scores and numbers."""
    dictionary, inputs = ensemble.single_model.decoder.dictionary, encoder_input(ensemble.single_model, sources)
    end, longest = dictionary.eos(), max(map(longest_output, sources))
    tokens = inputs["src_tokens"].new_full((len(sources) * count, longest + 2), end)
    rows = torch.arange(len(tokens), device=tokens.device)
    encoded = ensemble.forward_encoder({name: part[rows // count] for name, part in inputs.items()})
    unfinished, states = torch.ones_like(rows, dtype=torch.bool), [dict[str, Any]() for _ in ensemble.models]
    for step in range(longest):
        scores, _ = ensemble.forward_decoder(tokens[:, : step + 1].index_select(0, rows), encoded, states)
        scores[:, dictionary.pad()] = -torch.inf
        if step == 0:
            scores[:, end] = -torch.inf
        tokens[rows, step + 1] = chosen = choose(scores, rows)
        unfinished &= chosen != end
        if not looks_for_finished(step, tokens):
            continue
        if not len(kept := unfinished.nonzero()[:, 0]):
            break
        # Dropping finished candidates copies all states, so it waits until there are enough of them.
        if len(kept) <= 0.8 * len(rows):
            rows, unfinished = rows[kept], unfinished[kept]
            ensemble.reorder_incremental_state(states, kept)
            encoded = ensemble.reorder_encoder_out(encoded, kept)
    found = [[dictionary[token] for token in row[: row.index(end)]] for row in tokens[:, 1:].tolist()]
    return [found[first : first + count] for first in range(0, len(found), count)]
