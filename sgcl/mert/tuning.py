"""Tuning on fixed k-best lists, and reranking them."""

import logging
import time
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from numpy.typing import ArrayLike

from sgcl.errors import UserError
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.options import Options
from sgcl.mert.search.bounds import Bounds
from sgcl.mert.search.objective import RATIO
from sgcl.mert.search.optimiser import Optimiser
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)
_COLLAPSED_SHARE = 0.95


@dataclass(frozen=True)
class Tuned:
    """A score is in the metric that was tuned for. BLEU is None without references."""

    weights: np.ndarray
    score_before: float
    score_after: float
    score_by_start: list[float]
    bleu_before: float | None
    bleu_after: float | None
    seconds_optimising: float
    score_cross_validated: float | None
    """On sentences that the weights were not tuned on. None without folds."""
    bleu_cross_validated: float | None


def rerank(lists: Lists, weights: ArrayLike) -> list[str]:
    """The best candidate of each sentence, the first one on ties."""
    return [lists.texts[row] for row in lists.winners(weights)]


def tune(
    lists: Lists,
    references: Sequence[str | Sequence[str]] | None,
    start: ArrayLike | None = None,
    options: Options = Options(),  # noqa: B008
    scores: ArrayLike | None = None,
) -> Tuned:
    """With `scores`, one for each candidate as it was given, their mean is maximised in place of the metric."""
    start = np.ones(len(lists.labels)) if start is None else np.asarray(start, np.float64)
    before = lists.scores(start)
    bounds = Bounds.of(lists, start, options)
    judge = None if references is None else Judge(references, options)
    if scores is not None:
        if np.size(scores) != len(before):
            raise UserError(f"expected one score for each of {len(before):,} candidates, but got {np.size(scores):,}")
        if judge:
            judge.check_count(lists)
        pool = Pool.of(lists, np.column_stack([lists.in_row_order(scores), np.ones(len(before))]), RATIO)
    elif judge:
        pool = judge.pool(lists)
    else:
        raise UserError("tuning needs references, or a score for each candidate")
    reported = judge.reported if judge and scores is None else float
    started = time.perf_counter()
    optimiser = Optimiser(pool, options)
    optimum = optimiser.optimise(start, bounds)
    unseen = held_out_winners(pool, lambda counts: optimiser.optimise(start, bounds, counts).weights, options)
    seconds = time.perf_counter() - started

    def bleu_of(rows: np.ndarray | None) -> float | None:
        return judge.bleu_in(pool, rows) if judge and rows is not None else None

    bleu_before, bleu_after = (bleu_of(lists.winners(one)) for one in (start, optimum.weights))
    warn_of_poor_weights(lists, optimum.weights, bleu_after)
    by_start = list(map(reported, optimum.quality_by_start))
    return Tuned(
        optimum.weights,
        reported(pool.quality(before)),
        reported(optimum.quality),
        by_start,
        bleu_before,
        bleu_after,
        seconds,
        None if unseen is None else reported(pool.quality_of(unseen)),
        bleu_of(unseen),
    )


def folds_of(sentences: int, options: Options) -> list[np.ndarray]:
    """Which sentences each fold has: neighbouring ones, since those of one document resemble each other."""
    count = min(options.folds, sentences)
    return [np.arange(sentences) * count // sentences == fold for fold in range(count)] if count > 1 else []


def held_out_winners(pool: Pool, tune_on: Callable[[np.ndarray], np.ndarray], options: Options) -> np.ndarray | None:
    """Cross-validation: each sentence's best row under weights that were tuned without it, or None without folds.

    `tune_on` gives the weights for how often each sentence counts.
    """
    lists = pool.lists
    if not (folds := folds_of(lists.sentence_count, options)):
        return None

    def winners_of(fold: np.ndarray) -> np.ndarray:
        return lists.winners(tune_on(~fold * 1.0))[fold]

    # Bags use the threads themselves.
    with ThreadPoolExecutor(1 if options.bags else options.threads) as threads:
        return np.concatenate(list(tracked(threads.map(winners_of, folds), "folds", len(folds))))


def warn_of_poor_weights(lists: Lists, weights: np.ndarray, bleu: float | None) -> None:
    spreads = lists.spreads()
    influence = np.abs(weights) * spreads
    if np.count_nonzero(spreads) > 1 and influence.max() > _COLLAPSED_SHARE * influence.sum():
        log.warning(
            f"the weights have collapsed onto the feature '{lists.names[influence.argmax()]}', which makes "
            f"{influence.max() / influence.sum():.0%} of the differences between candidates"
        )
    if bleu == 0:
        log.warning("BLEU is 0 with the best weights. Do the references belong to these lists, and in their form?")
