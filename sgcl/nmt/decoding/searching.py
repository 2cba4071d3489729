"""What both decoding engines share: batches by length, and exactly one result for each source, in order."""

import logging
from collections.abc import Callable, Iterator, Sequence
from itertools import islice
from typing import TypeVar

from sgcl.config.text import PART_BREAK
from sgcl.errors import UserError
from sgcl.runtime.progress import Progress

log = logging.getLogger(__name__)
Result = TypeVar("Result")
Subwords = list[str]
# From a batch of sources to the candidates of each, the best first.
Search = Callable[[list[Subwords]], list[list[Subwords]]]
LENGTH_FACTOR, LENGTH_MARGIN = 2, 10


class Hypothesis(Subwords):
    """A candidate's subwords, from a search that tells their mean log-probability."""

    def __init__(self, subwords: Subwords, score: float) -> None:
        super().__init__(subwords)
        self.score = score


def longest_output(source: Subwords) -> int:
    return LENGTH_FACTOR * (len(source) + 1) + LENGTH_MARGIN


def is_out_of_memory(error: Exception) -> bool:
    """Goes by the message, because torch and CTranslate2 raise a plain RuntimeError."""
    return isinstance(error, MemoryError) or any(words in str(error) for words in ("out of memory", "allocate memory"))


def in_batches(
    work: Callable[[list[int]], Result], lengths: Sequence[int], batch_tokens: int
) -> Iterator[tuple[list[int], Result]]:
    """Each batch of indices with its result, longest first. Empty items are left out.

    A batch has at most `batch_tokens` with padding. One that exhausts the memory is halved, and so are all later ones.
    """
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        width = lengths[order[start]] + 1
        batch = order[start : start + max(1, batch_tokens // width)]
        try:
            result = work(batch)
        except (RuntimeError, MemoryError) as error:
            if not is_out_of_memory(error):
                raise
            if len(batch) == 1:
                raise UserError(
                    f"decoding ran out of memory on a single sentence of {width - 1} subwords. "
                    "Lower `evaluation.beam` or `mert.candidates`, or set `evaluation.checkpoints` to `average`."
                ) from error
            batch_tokens = len(batch) // 2 * width
            log.info("out of memory; going on with batches of %d tokens", batch_tokens)
            continue
        yield batch, result
        start += len(batch)


def translate(
    search: Search, sources: Sequence[str], batch_tokens: int, progress: Progress | None = None
) -> list[list[str]]:
    """The candidates of each source, the best first."""
    return [[text for text, _ in found] for found in scored_translations(search, sources, batch_tokens, progress)]


def scored_translations(
    search: Search, sources: Sequence[str], batch_tokens: int, progress: Progress | None = None
) -> list[list[tuple[str, float]]]:
    """An empty source gets an empty candidate: a model would invent something."""
    sentences = [[part.split() for part in source.split(PART_BREAK)] for source in sources]
    parts = [part for sentence in sentences for part in sentence]
    found = [[("", 0.0)] for _ in parts]
    lengths = [len(part) for part in parts]
    for batch, results in in_batches(lambda batch: search([parts[index] for index in batch]), lengths, batch_tokens):
        for index, candidates in zip(batch, results, strict=True):
            # The engines set one length limit per batch. Cutting here makes a result independent of its batch.
            longest = longest_output(parts[index])
            found[index] = [(" ".join(one[:longest]), getattr(one, "score", 0.0)) for one in candidates]
        if progress:
            progress.advance(len(batch))
    remaining = iter(found)
    return [
        next(remaining) if len(sentence) == 1 else [*map(_joined, zip(*islice(remaining, len(sentence)), strict=False))]
        for sentence in sentences
    ]


def _joined(parts: Sequence[tuple[str, float]]) -> tuple[str, float]:
    texts, scores = zip(*parts, strict=True)
    return PART_BREAK.join(texts), sum(scores) / len(scores)
