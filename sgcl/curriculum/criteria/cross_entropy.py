"""Zhou et al. 2020: cross-entropy per word under a 4-gram language model."""

import numpy as np

from sgcl.curriculum.criteria.kneser_ney import KneserNey
from sgcl.curriculum.criteria.sentences import Sentences

ORDER = 4
_LARGEST_SAMPLE = 300_000


def cross_entropy(sentences: Sentences) -> np.ndarray:
    """Each half of the corpus is scored by a model of the other, since n-grams memorise their own text."""
    halves = np.array_split(np.random.RandomState(0).permutation(len(sentences.sizes)), 2)
    totals = np.empty(len(sentences.sizes))
    for learnt, scored in (halves, halves[::-1]):
        model = KneserNey(sentences.taken(learnt[:_LARGEST_SAMPLE]), ORDER)
        for numbers in np.array_split(np.sort(scored), 1 + len(scored) // _LARGEST_SAMPLE):
            block = sentences.taken(numbers)
            totals[numbers] = -block.totals(model.log_probabilities(block))
    return totals / sentences.sums_of(sentences.word_marks)
