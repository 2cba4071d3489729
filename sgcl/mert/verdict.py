"""Tuning that must earn its place: against a baseline, on unseen sentences, and by both BLEU and chrF."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.kbest.sentence_lists import SentenceLists
from sgcl.mert.options import Options
from sgcl.mert.search import objective
from sgcl.mert.search.bounds import Bounds
from sgcl.mert.search.optimiser import Optimiser
from sgcl.mert.tuning import folds_of
from sgcl.metrics.significance import resampled_gains
from sgcl.metrics.statistics import References
from sgcl.results.tunings import Gain

# The start's share of the weights. Cross-validation chooses one.
PULLS = (0.0, 0.2, 0.4, 0.6, 0.8)
# Each end of a gain's interval is a one-sided test at 5%.
_TAIL = 0.05
_FORMULAS = {"bleu": objective.BLEU, "chrf": objective.CHRF}


class Verdict(NamedTuple):
    weights: np.ndarray
    pull: float
    gains: dict[str, Gain]
    """Over the baseline, by metric, on sentences that the weights were not tuned on."""
    is_better: bool
    """Whether the metric gains beyond noise, and the other does not lose beyond noise."""
    pool: Pool
    """With the metric's statistics."""


def options_for(parts: DecoderParts, metric: str, seed: int, threads: int) -> Options:
    search = {key: getattr(parts.settings, key) for key in ("restarts", "random_directions", "refinements", "bags")}
    return Options(
        metric=metric, language=parts.language, lowercase=parts.text.lowercase, seed=seed, threads=threads, **search
    )


def tune_against(
    baseline: list[str], found: SentenceLists, references: References, start: np.ndarray, options: Options
) -> Verdict:
    """`baseline` has a translation for each line."""
    lists, metric, other = found.lists, options.metric, "chrf" if options.metric == "bleu" else "bleu"
    judges = {name: Judge(references, replace(options, metric=name)) for name in _FORMULAS}
    rows = {name: found.statistics(judge) for name, judge in judges.items()}
    before = {name: judge.statistics(np.arange(len(baseline)), baseline) for name, judge in judges.items()}
    floor = (before[other][found.lines] * found.begins_line[:, None])[lists.sentences]
    formula = objective.BLEU_KEEPING_CHRF if metric == "bleu" else objective.CHRF_KEEPING_BLEU
    optimiser = Optimiser(Pool.of(lists, np.hstack([rows[metric], rows[other], floor]), formula), options)
    bounds = Bounds.of(lists, start, options)

    def at_unit_spread(weights: np.ndarray) -> np.ndarray:
        scores = lists.scores(weights)
        return weights / (np.abs(scores - scores[lists.offsets[lists.sentences]]).mean() or 1)

    def pulled(counts: np.ndarray | None = None) -> dict[float, np.ndarray]:
        tuned = at_unit_spread(optimiser.optimise(start, bounds, counts).weights)
        return {pull: bounds.normalised(pull * at_unit_spread(start) + (1 - pull) * tuned) for pull in PULLS}

    def gains_of(winners: np.ndarray) -> dict[str, Gain]:
        return {name: _gain(before[name], found.summed(rows[name][winners]), one) for name, one in _FORMULAS.items()}

    folds = [(fold, pulled(~fold * 1.0)) for fold in folds_of(lists.sentence_count, options)]
    unseen = {pull: [lists.winners(weights[pull])[fold] for fold, weights in folds] for pull in PULLS}
    gains = {pull: gains_of(np.concatenate(parts) if parts else lists.winners(start)) for pull, parts in unseen.items()}
    pull = max(reversed(PULLS), key=lambda pull: (gains[pull][other].high >= 0, gains[pull][metric].points))
    is_better = bool(folds) and gains[pull][metric].low > 0 and gains[pull][other].high >= 0
    return Verdict(pulled()[pull], pull, gains[pull], is_better, Pool.of(lists, rows[metric], _FORMULAS[metric]))


def _gain(before: np.ndarray, after: np.ndarray, formula: int) -> Gain:
    """By the paired bootstrap. Both have a row of statistics for each line."""
    score = partial(objective.objective, formula)
    low, high = np.quantile(resampled_gains(before, after, score), [_TAIL, 1 - _TAIL]).tolist()
    return Gain(points=score(after.sum(axis=0)) - score(before.sum(axis=0)), low=low, high=high)
