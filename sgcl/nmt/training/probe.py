"""Measurements of a model in training. They use a copy, since they switch its mode."""

import copy
import math
from collections.abc import Sequence
from typing import Protocol

import numpy as np
from fairseq import utils
from fairseq.models.transformer import TransformerModel
from fairseq.trainer import Trainer

from sgcl.nmt.decoding.fairseq_engine import log_probabilities
from sgcl.nmt.decoding.searching import translate
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.search import greedy_search
from sgcl.nmt.training.history import History
from sgcl.nmt.training.pair_losses import pair_losses
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.nmt.training.workers import from_first_worker, shared_out

_DROPOUT_IF_NONE = 0.1


class Judge(Protocol):
    """Scores the model's subwords against plain-text references."""

    validation_sources: list[str]

    def validation_bleu(self, translations: list[str]) -> float: ...

    def recovery(self, pairs: np.ndarray, translations: list[str]) -> tuple[float, float]:
        """Corpus BLEU on these training pairs: of `translations`, and of the guide's."""


class ModelProbe:
    """`sgcl.curriculum.probe.Probe` says what a schedule may ask of it."""

    def __init__(
        self,
        trainer: Trainer,
        pairs: TrainingPairs,
        judge: Judge | list[str],
        history: History,
        device: Device,
        tokens_per_step: int,
    ) -> None:
        self._trainer, self._pairs, self._judge, self._history = trainer, pairs, judge, history
        self._device, self._tokens_per_step = device, tokens_per_step

    def validate(self) -> float:
        """BLEU, or for a language model 100 divided by the perplexity."""
        if not isinstance(self._judge, list):
            return self._judge.validation_bleu(self._translate(self._judge.validation_sources))
        model, targets = self._copy_of_model(), self._judge
        totals = shared_out(lambda share: log_probabilities(model, [""] * len(share), list(share)).tolist(), targets)
        return round(100 * math.exp(sum(totals) / sum(len(target.split()) + 1 for target in targets)), 4)

    def recovery(self, pairs: np.ndarray) -> tuple[float, float]:
        assert not isinstance(self._judge, list)
        return self._judge.recovery(pairs, self._translate(list(map(self._pairs.source.subwords, pairs))))

    def losses(self) -> np.ndarray:
        return pair_losses(self._copy_of_model(), self._pairs, np.arange(len(self._pairs.source.sizes)))

    def dropout_scores(self, pairs: np.ndarray, passes: int, dropout: float | None) -> np.ndarray:
        model = self._copy_of_model().train()
        for part in (model.encoder, model.decoder, *model.encoder.layers, *model.decoder.layers):
            part.dropout_module.p = dropout or part.dropout_module.p or _DROPOUT_IF_NONE
        with utils.set_torch_seed(self._trainer.cfg.common.seed + self._trainer.get_num_updates()):
            losses = np.stack([pair_losses(model, self._pairs, pairs) for _ in range(passes)])
        return -losses / self._pairs.target.sizes[pairs]

    def embedding_norm(self) -> float:
        rows = self._trainer.get_model().encoder.embed_tokens.weight.detach()
        # Workers must not part ways over a rounding.
        return from_first_worker(float(rows.norm(dim=1).double().sum()))

    def validation_bleu(self) -> float:
        return self._history.validations[-1]["bleu"] if self._history.validations else 0.0

    def tokens(self) -> np.ndarray:
        return np.maximum(self._pairs.source.sizes, self._pairs.target.sizes)

    def tokens_per_step(self) -> int:
        return self._tokens_per_step

    def _copy_of_model(self) -> TransformerModel:
        return copy.deepcopy(self._trainer.get_model()).eval()

    def _translate(self, sources: list[str]) -> list[str]:
        search = greedy_search(self._copy_of_model())

        def best(share: Sequence[str]) -> list[str]:
            return [candidates[0] for candidates in translate(search, share, self._device.decoding_tokens)]

        return shared_out(best, sources)
