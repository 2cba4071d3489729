"""`training.optimizer: muon-ngrams`: Muon, with embeddings that share what they learn through character n-grams.

It is as if each embedding were its own vector plus one for each of its n-grams (Bojanowski et al. 2017). A rare word
then learns from its relatives, so a small corpus can have a large vocabulary. Only the sums are kept, which leaves an
ordinary model.
"""

import math
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from typing import Any, NamedTuple

import numpy as np
import torch
from fairseq.models.transformer import TransformerModel
from torch import Tensor, nn
from torch.nn.functional import embedding_bag

from sgcl.corpus.subwords.pieces import WORD_START
from sgcl.corpus.tokenization.markers import MARKER
from sgcl.nmt.training.muon import Muon

_LENGTHS = (2, 3, 4)
# Adam's mean gradient changes slowly, so the n-grams take one larger update in this many steps.
_STEPS_APART = 4
# At the full rate, the embeddings would soon drown the positions.
_EMBEDDINGS_RATE = 0.15


def ngrams_of(subword: str) -> set[str]:
    """Without regard to case. The first and last letters, and the subword without its mark, count too."""
    if subword.startswith("<") and subword.endswith(">"):
        return set()
    text = subword.lower()
    letters = text.removeprefix(WORD_START).removesuffix(MARKER)
    inner = {text[start : start + length] for length in _LENGTHS for start in range(len(text) - length + 1)}
    # No subword has a space, so these differ from all n-grams.
    return inner | {f" {letters} ", f" {text[:1]}", f"{letters[-1:]} ", f"{letters[-2:]} "}


class _Sums(NamedTuple):
    """A sparse matrix, by rows. torch multiplies with one far more slowly than it sums embeddings."""

    columns: Tensor
    starts: Tensor
    weights: Tensor

    @classmethod
    def of(cls, rows: np.ndarray, columns: np.ndarray, weights: np.ndarray, count: int, like: Tensor) -> "_Sums":
        order = np.argsort(rows, kind="stable")
        parts = columns[order], np.searchsorted(rows[order], np.arange(count)), weights[order]
        return cls(*(torch.from_numpy(part).to(like.device) for part in parts))

    def times(self, table: Tensor, power: int = 1) -> Tensor:
        return embedding_bag(self.columns, table, self.starts, mode="sum", per_sample_weights=self.weights**power)


class _Spelling:
    """Which subwords have which n-grams. Each subword's weights have the norm 1."""

    def __init__(self, subwords: Sequence[str], embeddings: Tensor) -> None:
        rows, columns = _shared_ngrams(tuple(subwords))
        weights = np.bincount(rows)[rows].astype(np.float32) ** -0.5
        self.count = int(columns.max(initial=0)) + 1
        self.to_subwords = _Sums.of(rows, columns, weights, len(subwords), embeddings)
        self.to_ngrams = _Sums.of(columns, rows, weights, self.count, embeddings)


@lru_cache(2)
def _shared_ngrams(subwords: tuple[str, ...]) -> np.ndarray:
    """The numbers of subwords, and of the n-grams that they share with others. Each timing of `auto` asks again."""
    ngrams = [sorted(ngrams_of(subword)) for subword in subwords]
    counts = Counter(ngram for own in ngrams for ngram in own)
    numbers = {ngram: n for n, ngram in enumerate(ngram for ngram, count in counts.items() if count > 1)}
    entries = [(row, numbers[ngram]) for row, own in enumerate(ngrams) for ngram in own if ngram in numbers]
    return np.array(entries, np.int64).reshape(-1, 2).T


def _spellings(model: TransformerModel) -> dict[nn.Parameter, _Spelling]:
    tables = {stack.embed_tokens.weight: stack.dictionary.symbols for stack in (model.encoder, model.decoder)}
    return {table: _Spelling(subwords, table) for table, subwords in tables.items() if table.requires_grad}


@torch.no_grad()
def begin_alike(model: TransformerModel) -> None:
    """Half of each random embedding's variance then comes from its n-grams."""
    for table, spelling in _spellings(model).items():
        shared = torch.randn(spelling.count, table.shape[1]).to(table) * table.std()
        table.add_(spelling.to_subwords.times(shared)).mul_(math.sqrt(0.5))


class NgramMuon(Muon):
    # A training of few steps gains from a shorter memory.
    momentum = 0.85

    def __init__(self, parameters: list[nn.Parameter], model: TransformerModel, **settings: Any) -> None:
        super().__init__(parameters, **settings)
        self._spellings = _spellings(model)

    def _update_with_adam(self, group: dict[str, Any]) -> None:
        rate, (beta1, beta2) = _EMBEDDINGS_RATE * group["lr"], group["betas"]
        # Gains and biases do not decay.
        vectors = [parameter for parameter in group["params"] if parameter not in self._spellings]
        super()._update_with_adam(group | {"params": vectors, "weight_decay": 0.0})
        for table, spelling in self._spellings.items():
            super()._update_with_adam(group | {"params": [table], "lr": rate})
            state = self.state[table]
            if (step := state["step"]) % _STEPS_APART == 0:
                # Adam's moments of an n-gram follow from those of its subwords, whose gradients are about independent.
                squares = spelling.to_ngrams.times(state["exp_avg_sq"].mean(dim=1, keepdim=True), power=2)
                updates = spelling.to_ngrams.times(state["exp_avg"]).div_(squares.sqrt_().add_(group["eps"]))
                unbiased = math.sqrt(1 - beta2**step) / (1 - beta1**step)
                table.add_(spelling.to_subwords.times(updates), alpha=-rate * _STEPS_APART * unbiased)
