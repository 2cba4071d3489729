"""Platanios et al. 2019: the sum, over the source words, of minus the logarithm of their relative frequency."""

from collections import Counter

import numpy as np

from sgcl.curriculum.criteria.sentences import Sentences


def rarity(sentences: Sentences) -> np.ndarray:
    counts: Counter[bytes] = Counter()
    for block in sentences.blocks():
        counts.update(_words(block))
    end = sentences.tokens[-1:].tobytes()
    total = counts.total() - counts[end]
    surprises = {word: -np.log(count / total) for word, count in counts.items()} | {end: 0.0}
    scores = []
    for block in sentences.blocks():
        of_token = np.zeros(len(block.tokens))
        of_token[block.ends_word] = list(map(surprises.__getitem__, _words(block)))
        scores.append(block.totals(of_token))
    return np.concatenate(scores)


def _words(sentences: Sentences) -> list[bytes]:
    """Each word as the bytes of its subwords' ids."""
    ends = ((np.flatnonzero(sentences.ends_word) + 1) * sentences.tokens.itemsize).tolist()
    text = sentences.tokens.tobytes()
    return [text[start:end] for start, end in zip([0, *ends], ends, strict=False)]
