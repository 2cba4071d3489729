"""How much of the tuned score will last: each sentence is reranked by weights that were tuned without it."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor

import numpy as np

from sgcl.mert.kbest.pool import Pool
from sgcl.mert.options import Options
from sgcl.runtime.progress import tracked


def held_out_winners(pool: Pool, tune_on: Callable[[np.ndarray], np.ndarray], options: Options) -> np.ndarray | None:
    """A row for each sentence, or None without folds. `tune_on` gives the weights for how often each sentence counts.

    A fold is a stretch of neighbouring sentences, since those of one document resemble each other.
    """
    lists = pool.lists
    if (folds := min(options.folds, lists.sentence_count)) < 2:
        return None
    fold_of = np.arange(lists.sentence_count) * folds // lists.sentence_count

    def winners_of(fold: int) -> np.ndarray:
        return lists.winners(tune_on((fold_of != fold).astype(np.float64)))[fold_of == fold]

    # Bags use the threads themselves.
    with ThreadPoolExecutor(1 if options.bags else options.threads) as threads:
        return np.concatenate(list(tracked(threads.map(winners_of, range(folds)), "folds", folds)))
