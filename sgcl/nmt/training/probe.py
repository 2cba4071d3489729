"""Measurements of a model in training. They use a copy of it, because they switch dropout on or off."""

import copy
from collections.abc import Sequence
from itertools import compress

import numpy as np
from fairseq import utils
from fairseq.models.transformer import TransformerModel
from fairseq.trainer import Trainer

from sgcl.curriculum.probe import NewTargets
from sgcl.nmt.decoding.fairseq_engine import log_probabilities
from sgcl.nmt.decoding.searching import longest_output, translate
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.search import greedy_search
from sgcl.nmt.training.history import History
from sgcl.nmt.training.pair_losses import loss_and_source_gain, pair_losses
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.nmt.training.validators import Validator
from sgcl.nmt.training.workers import broadcast_from_rank_0, map_across_ranks
from sgcl.runtime.progress import tracked

_DROPOUT_IF_NONE = 0.1
_PAIRS_AT_ONCE = 50_000


class ModelProbe:
    """Implements `Probe` for schedules, and `ModelInTraining` for validators."""

    def __init__(
        self,
        trainer: Trainer,
        pairs: TrainingPairs,
        validator: Validator,
        history: History,
        device: Device,
        tokens_per_step: int,
    ) -> None:
        self._trainer, self._pairs, self._validator, self._history = trainer, pairs, validator, history
        self._device, self._tokens_per_step = device, tokens_per_step

    def translate(self, sources: list[str]) -> list[str]:
        search, tokens = greedy_search(self._copy_of_model()), self._device.decoding_tokens
        return map_across_ranks(lambda share: [found[0] for found in translate(search, share, tokens)], sources)

    def log_probabilities(self, targets: list[str]) -> list[float]:
        return self._log_probabilities([""] * len(targets), targets)

    def recovery(self, pairs: np.ndarray) -> tuple[float, float]:
        return self._validator.recovery(pairs, self.translate(list(map(self._pairs.source.subwords, pairs))))

    def losses(self) -> np.ndarray:
        return pair_losses(self._copy_of_model(), self._pairs, np.arange(len(self._pairs.source.sizes)))

    def fit(self, pairs: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return loss_and_source_gain(self._copy_of_model(), self._pairs, pairs)

    def new_targets(self, pairs: np.ndarray, share: float) -> NewTargets:
        parts, chunks = [], np.array_split(pairs, len(pairs) // _PAIRS_AT_ONCE + 1)
        for chunk in tracked(chunks, "parts of the corpus translated", len(chunks)):
            sources = list(map(self._pairs.source.subwords, chunk))
            targets = self.translate(sources)
            lengths = np.array([len(target.split()) for target in targets], np.int32)
            taken = (lengths > 0) & (lengths < [longest_output(source.split()) - 1 for source in sources])
            if share < 1 and taken.any():
                confidence = np.array(self._log_probabilities(sources, targets)) / (lengths + 1)
                taken &= confidence >= np.quantile(confidence[taken], 1 - share)
            tokens = self._pairs.target.encoded(list(compress(targets, taken)))
            parts.append((chunk[taken], tokens, lengths[taken] + 1))
        return NewTargets(*map(np.concatenate, zip(*parts, strict=True)))

    def dropout_scores(self, pairs: np.ndarray, passes: int, dropout: float | None) -> np.ndarray:
        model = self._copy_of_model().train()
        for part in (model.encoder, model.decoder, *model.encoder.layers, *model.decoder.layers):
            part.dropout_module.p = dropout or part.dropout_module.p or _DROPOUT_IF_NONE
        with utils.set_torch_seed(self._trainer.cfg.common.seed + self._trainer.get_num_updates()):
            losses = np.stack([pair_losses(model, self._pairs, pairs) for _ in range(passes)])
        return -losses / self._pairs.target.sizes[pairs]

    def embedding_norm(self) -> float:
        rows = self._trainer.get_model().encoder.embed_tokens.weight.detach()
        # Rounding may differ between workers, and all must reach the same decision.
        return broadcast_from_rank_0(float(rows.norm(dim=1).double().sum()))

    def validation_bleu(self) -> float:
        return self._history.validations[-1]["bleu"] if self._history.validations else 0.0

    def tokens(self) -> np.ndarray:
        return np.maximum(self._pairs.source.sizes, self._pairs.target.sizes)

    def tokens_per_step(self) -> int:
        return self._tokens_per_step

    def _log_probabilities(self, sources: list[str], targets: list[str]) -> list[float]:
        model = self._copy_of_model()

        def work(part: Sequence[int]) -> list[float]:
            return log_probabilities(model, [sources[n] for n in part], [targets[n] for n in part]).tolist()

        return map_across_ranks(work, range(len(targets)))

    def _copy_of_model(self) -> TransformerModel:
        return copy.deepcopy(self._trainer.get_model()).eval()
