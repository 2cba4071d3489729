"""Clipped n-gram matches for many texts at once, by sorting.

Every loop over tokens is one of NumPy's. Numba would not do: the model environment, where validation runs, lacks it.
"""

import numpy as np

# Each text ends in one of these, so no n-gram that crosses the end of a text is found on both sides.
REFERENCE_END, HYPOTHESIS_END = 0, 1
FIRST_TOKEN = 2


def clipped_matches(
    tokens: np.ndarray, lengths: np.ndarray, groups: np.ndarray, references: int, orders: int
) -> np.ndarray:
    """For each hypothesis and order, the n-grams that a reference of its group has, each at most as often as there.

    `tokens` holds all texts in a row, without end marks, as numbers from `FIRST_TOKEN`. The first `references` texts
    are references, and the others hypotheses. `lengths` and `groups` have an entry for each text.
    """
    numbers = np.arange(len(lengths))
    tokens = np.insert(tokens, np.cumsum(lengths), np.where(numbers < references, REFERENCE_END, HYPOTHESIS_END))
    text_at, kinds = np.repeat(numbers, lengths + 1), int(tokens.max()) + 1
    matches = np.zeros((len(lengths), orders), np.int64)
    # An n-gram is the number of the shared one before it, paired with one more token. Only shared ones are extended.
    starts, prefixes = np.arange(len(tokens)), groups[text_at]
    for order in range(orders):
        ngrams, starts = _sorted(prefixes * kinds + tokens[order:][starts], starts, len(tokens))
        texts, is_new = text_at[starts], _changes(ngrams)
        # A run is one n-gram in one text. Among an n-gram's runs, those of the references come first.
        runs = np.flatnonzero(is_new | _changes(texts))
        counts, texts, is_new = np.diff(runs, append=len(starts)), texts[runs], is_new[runs]
        is_reference, numbered = texts < references, np.cumsum(is_new) - 1
        allowed = np.zeros(numbered[-1] + 1, np.int64)
        of_references = np.flatnonzero(is_reference)
        np.maximum.at(allowed, numbered[of_references], counts[of_references])
        matched = np.minimum(counts, allowed[numbered]) * ~is_reference
        matches[:, order] = np.bincount(texts, matched, len(lengths))
        is_shared = np.bincount(numbered, matched) > 0
        prefixes = np.repeat(numbered, counts)
        kept = np.flatnonzero(is_shared[prefixes])
        if not len(kept):
            break
        starts, prefixes = starts[kept], prefixes[kept]
    return matches[references:]


def _sorted(ngrams: np.ndarray, starts: np.ndarray, size: int) -> tuple[np.ndarray, np.ndarray]:
    """By n-gram, and then by start. Both fit into one integer unless a text is huge, and those sort much faster."""
    bits = size.bit_length()
    if int(ngrams.max()).bit_length() + bits > 63:
        order = np.lexsort((starts, ngrams))
        return ngrams[order], starts[order]
    packed = ngrams << bits | starts
    packed.sort()
    return packed >> bits, packed & (1 << bits) - 1


def _changes(values: np.ndarray) -> np.ndarray:
    changes = np.ones(len(values), bool)
    np.not_equal(values[1:], values[:-1], out=changes[1:])
    return changes
