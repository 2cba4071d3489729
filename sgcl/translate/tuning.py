"""Settle on the validation set how a model decodes: how late it ends a sentence, and in which precision."""

import logging
import math
from collections.abc import Sequence
from functools import partial

from sgcl.config.decoding import Decoding, Precision
from sgcl.config.evaluation import Evaluation
from sgcl.metrics.scorer import Scorer
from sgcl.metrics.statistics import References
from sgcl.translate.length import Outcome, best_length
from sgcl.translate.searches import Checkpoints, Engine, processor_of
from sgcl.translate.sets import SetTranslator

log = logging.getLogger(__name__)
_BLEU_FOR_SPEED, _SAMPLE = 0.2, 250


class Tuner:
    """It translates no line twice with the same decoding."""

    def __init__(
        self, checkpoints: Checkpoints, engine: Engine, translate: SetTranslator, references: References, scorer: Scorer
    ) -> None:
        self._checkpoints, self._engine, self._translate = checkpoints, engine, translate
        self._references, self._scorer = references, scorer
        self._found: dict[tuple, dict[int, str]] = {}
        self._processor = processor_of(engine)

    def tuned(self, evaluation: Evaluation, decoding: Decoding) -> Decoding:
        """Adds what these settings ask for, and `decoding` lacks."""
        if not decoding.has_length_for(evaluation):
            every = range(len(self._references))
            sample = every[:: math.ceil(len(every) / _SAMPLE)]
            best = best_length(partial(self._outcome, sample), partial(self._outcome, every), evaluation.metric)
            decoding = best.model_copy(update={"tuned_for": evaluation.metric})
        if not decoding.has_precision_for(evaluation, self._processor):
            decoding = self._in_fastest_precision(decoding)
        return decoding

    def lines(self, decoding: Decoding, numbers: Sequence[int] | None = None) -> list[str]:
        numbers = range(len(self._references)) if numbers is None else numbers
        key = decoding.end_bias, decoding.letter_bias, decoding.no_repeat, decoding.precision_on(self._processor)
        found = self._found.setdefault(key, {})
        if new := [number for number in numbers if number not in found]:
            found.update(zip(new, self._translate(self._checkpoints.search(decoding, self._engine), new), strict=True))
        return [found[number] for number in numbers]

    def _in_fastest_precision(self, decoding: Decoding) -> Decoding:
        def computing_in(precision: Precision) -> Decoding:
            return decoding.model_copy(update={"precisions": decoding.precisions | {self._processor: precision}})

        if self._processor == "cpu" and self._checkpoints.needs_fairseq:
            return decoding
        quick: Precision = "float16" if self._processor == "gpu" else "int8"
        exact, rough = (
            self._scorer.bleu(self.lines(computing_in(one)), self._references) for one in ("float32", quick)
        )
        chosen = quick if rough >= exact - _BLEU_FOR_SPEED else "float32"
        log.info(f"validation BLEU is {exact:.2f} in float32 and {rough:.2f} in {quick}, so it translates in {chosen}")
        return computing_in(chosen)

    def _outcome(self, numbers: Sequence[int], decoding: Decoding) -> Outcome:
        references = [self._references[number] for number in numbers]
        return Outcome.of(self.lines(decoding, numbers), references, self._scorer)
