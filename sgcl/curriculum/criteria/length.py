"""Platanios et al. 2019: the number of source words."""

import numpy as np

from sgcl.curriculum.criteria.sentences import Sentences


def length(sentences: Sentences) -> np.ndarray:
    return sentences.sums_of(sentences.word_marks) - 1
