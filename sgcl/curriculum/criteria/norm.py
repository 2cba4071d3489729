"""Liu et al. 2020: the sum of the norms of the source subwords' skip-gram vectors."""

from collections.abc import Iterator

import numpy as np

from sgcl.curriculum.criteria.sentences import Sentences

_LARGEST_SAMPLE = 1_000_000


class _Text:
    """An iterable and not a generator, because gensim reads the text once per epoch."""

    def __init__(self, sentences: Sentences) -> None:
        self._sentences = sentences

    def __iter__(self) -> Iterator[list[str]]:
        tokens = self._sentences.tokens
        for start, size in zip(self._sentences.starts, self._sentences.sizes, strict=True):
            yield list(map(str, tokens[start : start + size - 1].tolist()))


def vector_norms(sentences: Sentences) -> np.ndarray:
    """The norm of each subword's vector, indexed by its id."""
    from gensim.models import Word2Vec

    sample = sentences.taken(np.random.RandomState(0).permutation(len(sentences.sizes))[:_LARGEST_SAMPLE])
    # More workers would make the result depend on their timing.
    vectors = Word2Vec(_Text(sample), sg=1, vector_size=100, min_count=1, workers=1, seed=1).wv
    learnt = np.linalg.norm(vectors.vectors, axis=1)
    # A subword that is missing from the sample is rare, so it gets the largest norm.
    norms = np.full(len(sentences.word_marks), learnt.max())
    norms[list(map(int, vectors.index_to_key))] = learnt
    norms[sentences.tokens[-1]] = 0
    return norms


def norm(sentences: Sentences) -> np.ndarray:
    return sentences.sums_of(vector_norms(sentences))
