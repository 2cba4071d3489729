"""What a multilingual sentence encoder adds: the cosine of a pair's sides, and its margin (Artetxe and Schwenk 2019).

The encoder is slow. It reads a random sample, which shows what is usual and teaches the cheap scores to foretell it.
Then it reads the pairs that are still the most doubtful.
"""

from collections.abc import Callable
from itertools import compress

import numpy as np
from scipy.special import expit, logit

from sgcl.audit.judge import Scores
from sgcl.audit.survey import Survey
from sgcl.audit.verdicts import RawCorpus, Reason
from sgcl.corpus.pairs import comparable
from sgcl.runtime.parallel import chunks
from sgcl.runtime.progress import tracked

# From sentences to [sentence, dimension], each of length 1.
Embed = Callable[[list[str]], np.ndarray]
_RANDOM_SHARE, _FEWEST_PAIRS = 1 / 4, 20
_NEIGHBOURS, _CANDIDATES = 4, 2000
_MOST_CHARACTERS = 2000
_MARGIN_WEIGHT = 1.5
# Subtle noise, which the cheap scores miss, lies this many standard deviations from the kept pairs' centre.
_SEPARATION = 2.0
# There is this much of it for each kept pair that the cheap scores expect to be noise.
_SUBTLE_NOISE = 2.0
# A free translation lies far off too. So the log-likelihood ratio is bounded, and leaves a clean corpus alone.
_EVIDENCE = -8.0, 3.0
# The encoder repeats much of what the cheap scores know, so it moves their log-odds by only a share of its own.
_SHARE_OF_NEWS = 0.25
# An encoder knows the languages as far as it finds a kept pair's target among the others. Below this it has no say.
_FOUND_BY_A_STRANGER, _FOUND_BY_A_NATIVE = 0.6, 0.85
_OF_MEANING = [Reason.MISALIGNED, Reason.CUT_SHORT, Reason.TEXT_ADDED, Reason.NUMBERS_DIFFER]


def with_encoder(
    corpus: RawCorpus, found: Survey, scores: Scores, noise: np.ndarray, embed: Embed, most_pairs: int
) -> np.ndarray | None:
    """New probabilities of being noise, unless the encoder is of no use here. It also updates `scores.suspicion`."""
    # Distinct pairs in a random order. What is found of one holds for its repeats.
    _, distinct, copies = np.unique(found.fingerprints, return_index=True, return_inverse=True)
    is_open = (noise < 1) & ~scores.is_copy
    pairs, reader = distinct[is_open[distinct]], _Reader(corpus, scores.wordings, embed)
    sample, rest = np.split(pairs, [most_pairs if len(pairs) <= most_pairs else int(most_pairs * _RANDOM_SHARE)])
    if len(typical := sample[noise[sample] < 0.5]) >= _FEWEST_PAIRS:
        reader.read(sample[:_CANDIDATES])
    is_found = reader.is_nearest[np.intersect1d(typical, sample[:_CANDIDATES])].mean() if reader.has_read else 0
    if not (say := np.interp(is_found, [_FOUND_BY_A_STRANGER, _FOUND_BY_A_NATIVE], [0, 1])):
        return None
    reader.read(sample[_CANDIDATES:])
    distance = reader.distance
    low, centre, high = np.quantile(distance[typical], [0.25, 0.5, 0.75])
    subtle_log_odds = np.log(say * _SUBTLE_NOISE * noise[typical].mean() + 1e-9)

    def log_odds(indices: np.ndarray, distances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Those of the noise that the cheap scores suspect, and of that which they miss."""
        deviations = (distances - centre) / max((high - low) / 1.349, 1e-3)
        evidence = np.clip(_SEPARATION * (deviations - _SEPARATION / 2), *_EVIDENCE)
        # The encoder is blind to a wrong language and to the order of words.
        shift = np.where(np.isin(scores.suspicion[indices], _OF_MEANING), evidence, np.maximum(evidence, 0))
        return logit(noise[indices]) + say * _SHARE_OF_NEWS * shift, subtle_log_odds + evidence

    if len(rest):
        # How far beyond the centre a pair lies matters, and not how good a sound one is.
        foretold = _foretold(found, scores, np.maximum(distance, centre), sample)
        certainty = abs(np.logaddexp(*log_odds(rest, foretold[rest])))
        reader.read(rest[np.argsort(certainty, kind="stable")[: most_pairs - len(sample)]])
        distance = np.where(np.isnan(distance), foretold, distance)
    everyone, sharper = np.flatnonzero(is_open), noise.copy()
    suspected, missed = log_odds(everyone, distance[distinct[copies[everyone]]])
    scores.suspicion[everyone[missed > suspected]] = Reason.MISALIGNED
    sharper[everyone] = np.minimum(expit(np.logaddexp(suspected, missed)), 1 - 1e-6)
    return sharper


def _foretold(found: Survey, scores: Scores, distance: np.ndarray, sample: np.ndarray) -> np.ndarray:
    """Each pair's distance, by a linear regression of the sample's on the cheap scores."""
    sizes = np.log1p(found.lengths, dtype=np.float32)
    ratio = sizes[:, 1] - sizes[:, 0]
    columns = [np.ones_like(ratio), sizes[:, 0], abs(ratio - np.median(ratio)), scores.log_odds, scores.has_lone_number]
    columns += list(scores.cues.T)
    rows = np.column_stack([column[sample] for column in columns]).astype(np.float64)
    weights = np.linalg.solve(rows.T @ rows + 0.1 * np.eye(len(columns)), rows.T @ distance[sample])
    return np.asarray(sum(np.float32(weight) * column for weight, column in zip(weights, columns, strict=True)))


class _Reader:
    def __init__(self, corpus: RawCorpus, wordings: np.ndarray, embed: Embed) -> None:
        self._corpus, self._wordings, self._embed = corpus, wordings, embed
        self.distance, self.is_nearest = np.full(len(wordings), np.nan, np.float32), np.zeros(len(wordings), bool)
        self.has_read = False

    def read(self, indices: np.ndarray) -> None:
        """Measures these pairs. Neighbours are sought among the first ones that it ever read."""
        is_wanted = np.zeros(len(self.distance), bool)
        is_wanted[indices] = True
        pairs = compress(self._corpus.read(), is_wanted) if len(indices) else ()
        texts = (comparable(text[:_MOST_CHARACTERS]) for pair in pairs for text in (pair.source, pair.target))
        batches = map(self._embed, chunks(tracked(texts, "sentences encoded", 2 * len(indices)), 500))
        vectors = (vector for batch in batches for vector in batch.reshape(len(batch) // 2, 2, -1))
        for chunk in chunks(zip(np.flatnonzero(is_wanted), vectors, strict=True), _CANDIDATES):
            own = tuple(map(np.array, zip(*chunk, strict=True)))
            if not self.has_read:
                self.has_read, self._candidates = True, own
            self._measure(*own)

    def _measure(self, indices: np.ndarray, vectors: np.ndarray) -> None:
        """`vectors` is [pair, side, dimension]."""
        others, candidates = self._candidates
        cosine = (vectors[:, 0] * vectors[:, 1]).sum(axis=1)
        # A pair that shares a sentence with this one is no rival.
        is_related = (self._wordings[indices, None] == self._wordings[others]).any(axis=2)
        cosines = [np.where(is_related, 0, vectors[:, side] @ candidates[:, 1 - side].T) for side in range(2)]
        nearest = np.hstack([np.sort(own, axis=1)[:, -_NEIGHBOURS:] for own in cosines])
        self.is_nearest[indices] = cosine > nearest.max(axis=1)
        # The logarithm makes the distances of sound pairs about normal.
        self.distance[indices] = np.log(1.02 - cosine) - _MARGIN_WEIGHT * (cosine - nearest.mean(axis=1))
