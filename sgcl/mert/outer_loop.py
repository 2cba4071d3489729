"""Decode, add the new candidates to the pool, optimise, and repeat."""

import logging
import time
from collections import defaultdict
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from numpy.typing import ArrayLike

from sgcl.errors import UserError
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.options import Options
from sgcl.mert.search.bounds import Bounds
from sgcl.mert.search.optimiser import Optimiser, Optimum, compile_search
from sgcl.mert.tuning import held_out_winners, rerank, warn_of_poor_weights
from sgcl.runtime.atomic import atomic_write, write_lines

log = logging.getLogger(__name__)
SETTLED = 1e-5
# Neural scores differ in their last digits from one batch to another.
_SAME_FEATURE = 1e-3


@dataclass(frozen=True)
class Round:
    """Scores are in the metric that is tuned for."""

    number: int
    weights: np.ndarray
    predicted: float | None
    """The score on the pool that the weights were tuned on."""
    reached: float
    """The score of decoding with the weights."""
    bleu: float
    translations: list[str]
    pool_size: int
    oracle: float
    score_by_start: list[float]

    def summary(self) -> dict[str, float | None]:
        scores = {"predicted": self.predicted, "reached": self.reached, "oracle": self.oracle}
        return {"round": self.number, "pool_size": self.pool_size, **scores}


@dataclass(frozen=True)
class Looped:
    rounds: list[Round]
    best: Round
    ended_by: str
    """`pool`, `weights` or `rounds`."""
    pool: Pool
    seconds_optimising: float
    score_cross_validated: float | None
    """On the last pool, for sentences that the weights were not tuned on. None without folds."""
    bleu_cross_validated: float | None


def tune_with_decoder(
    decode: Callable[[np.ndarray, int], Lists],
    references: Sequence[str | Sequence[str]],
    start: ArrayLike,
    options: Options = Options(),  # noqa: B008
    rounds: int = 25,
    rescoring: Collection[str] = (),
) -> Looped:
    """`decode` gets the weights and the round's number from 1. `rescoring` names features that its search ignores."""
    if rounds < 1:
        raise UserError("rounds must be at least 1")
    judge, weights = Judge(references, options), np.asarray(start, np.float64)
    compile_search()
    history: list[Round] = []
    qualities: list[float] = []
    pool = None
    optimum: Optimum | None = None
    seconds = 0.0
    while True:
        number = len(history) + 1
        judge.check_count(decoded := decode(weights, number))
        pool, translations = _merged(pool, decoded, judge) if pool else judge.pool(decoded), rerank(decoded, weights)
        quality = judge.quality(translations)
        # The start may break a fixed weight or a bound. It then only fills the pool.
        allowed = number > 1 or np.array_equal(Bounds.of(pool.lists, weights, options).clip(weights), weights)
        if not allowed and rounds == 1:
            raise UserError("the starting weights break a fixed weight or a bound, so at least 2 rounds are needed")
        qualities.append(quality if allowed else -np.inf)
        latest = Round(
            number=number,
            weights=weights,
            predicted=judge.reported(optimum.quality) if optimum else None,
            reached=judge.reported(quality),
            bleu=judge.bleu(translations),
            translations=translations,
            pool_size=len(pool.lists.texts),
            oracle=judge.reported(pool.oracle(pool.lists.winners(weights))),
            score_by_start=list(map(judge.reported, optimum.quality_by_start)) if optimum else [],
        )
        history.append(latest)
        log.info(f"round {number}: {options.metric.upper()} {latest.reached:.2f}, pool of {latest.pool_size:,}")
        if number > 1 and latest.pool_size == history[-2].pool_size:
            ended_by = "pool"
            break
        if number == rounds:
            ended_by = "rounds"
            break
        started = time.perf_counter()
        optimum = _optimise(Optimiser(pool, options), weights, options, rescoring)
        seconds += time.perf_counter() - started
        if allowed and np.abs(_unit(optimum.weights) - _unit(weights)).max() < SETTLED:
            ended_by = "weights"
            break
        weights = optimum.weights
    best = history[int(np.argmax(qualities))]
    warn_of_poor_weights(pool.lists, best.weights, best.bleu)
    # From the first weights, since all later ones have seen every sentence.
    started, optimiser, first = time.perf_counter(), Optimiser(pool, options), history[0].weights
    unseen = held_out_winners(
        pool, lambda counts: _optimise(optimiser, first, options, rescoring, counts).weights, options
    )
    seconds += time.perf_counter() - started
    if unseen is None:
        return Looped(history, best, ended_by, pool, seconds, None, None)
    score, bleu = judge.reported(pool.quality_of(unseen)), judge.bleu_in(pool, unseen)
    return Looped(history, best, ended_by, pool, seconds, score, bleu)


def decoded_once(folder: Path, number: int, weight_lines: list[str], decode: Callable[[Path, Path], None]) -> Path:
    """The round's lists. `decode` gets a file of the weights and the file to write, unless that was done before.

    The loop is deterministic, so it resumes by finding these files again.
    """
    weights, lists = folder / f"weights-{number}.txt", folder / f"round-{number}.nbest"
    if lists.exists() and weights.exists() and weights.read_text(encoding="utf-8").splitlines() == weight_lines:
        log.info("round %d was decoded before, in %s", number, lists)
        return lists
    lists.unlink(missing_ok=True)
    write_lines(weights, weight_lines)
    with atomic_write(lists) as aside:
        decode(weights, aside)
    return lists


def _optimise(
    optimiser: Optimiser,
    start: np.ndarray,
    options: Options,
    rescoring: Collection[str],
    counts: np.ndarray | None = None,
) -> Optimum:
    lists = optimiser.pool.lists
    bounds = Bounds.of(lists, start, options)
    if not rescoring:
        return optimiser.optimise(start, bounds, counts)
    # The search sees only the steering features, so these must rank well alone. Tuned together with the others,
    # a model's weight can move wholly to its per-word score, so that only the word count steers the search.
    rescores = np.isin(np.arange(len(start)), [column for name in rescoring for column in lists.columns(name)])
    steering = optimiser.optimise(start, bounds.fixing(rescores, np.zeros(len(start))), counts)
    both = optimiser.optimise(
        np.where(rescores, start, steering.weights), bounds.fixing(~rescores, steering.weights), counts
    )
    best = both if both.quality > steering.quality else steering
    return best._replace(weights=bounds.normalised(best.weights))


def _merged(pool: Pool, new: Lists, judge: Judge) -> Pool:
    """A candidate is known if its sentence has one with the same text and features. Only the others are scored."""
    old = pool.lists
    if new.labels != old.labels:
        raise UserError(f"the decoder's features changed from {' '.join(old.names)} to {' '.join(new.names)}")
    rows_of_text = defaultdict(list)
    for row, key in enumerate(zip(old.sentences.tolist(), old.texts, strict=True)):
        rows_of_text[key].append(row)
    tolerance = _SAME_FEATURE * old.spreads()
    added = [
        row
        for row, key in enumerate(zip(new.sentences.tolist(), new.texts, strict=True))
        if not (np.abs(old.features[rows_of_text.get(key, [])] - new.features[row]) <= tolerance).all(axis=1).any()
    ]
    texts = [new.texts[row] for row in added]
    statistics = np.vstack([pool.statistics, judge.statistics(new.sentences[added], texts)])
    lists = Lists(
        np.concatenate([old.sentences, new.sentences[added]]),
        [*old.texts, *texts],
        np.vstack([old.features, new.features[added]]),
        old.labels,
    )
    return Pool.of(lists, lists.in_row_order(statistics), pool.formula)


def _unit(weights: np.ndarray) -> np.ndarray:
    return weights / (np.abs(weights).sum() or 1.0)
