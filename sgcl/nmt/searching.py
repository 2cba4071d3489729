"""What both decoding engines share: batches by length, and exactly one result for each source, in order."""

from collections.abc import Callable, Iterator, Sequence

from sgcl.config.text import PART_BREAK
from sgcl.progress import Progress

Subwords = list[str]
# From a batch of sources to the candidates of each, the best first.
Search = Callable[[list[Subwords]], list[list[Subwords]]]
LENGTH_FACTOR, LENGTH_MARGIN = 2, 10


def longest_output(source: Subwords) -> int:
    return LENGTH_FACTOR * (len(source) + 1) + LENGTH_MARGIN


def length_batches(lengths: Sequence[int], batch_tokens: int) -> Iterator[list[int]]:
    """The indices, longest first, in batches of at most `batch_tokens` with padding. Empty items are left out."""
    order = sorted((index for index, length in enumerate(lengths) if length), key=lambda index: -lengths[index])
    start = 0
    while start < len(order):
        size = max(1, batch_tokens // (lengths[order[start]] + 1))
        yield order[start : start + size]
        start += size


def translate(
    search: Search, sources: Sequence[str], batch_tokens: int, progress: Progress | None = None
) -> list[list[str]]:
    """The candidates of each source. An empty source gets an empty one: a model would invent something."""
    sentences = [[part.split() for part in source.split(PART_BREAK)] for source in sources]
    parts = [part for sentence in sentences for part in sentence]
    found = [[""] for _ in parts]
    for batch in length_batches([len(part) for part in parts], batch_tokens):
        for index, candidates in zip(batch, search([parts[index] for index in batch]), strict=True):
            # The engines limit the length for a whole batch; this limit does not depend on the neighbours.
            found[index] = [" ".join(candidate[: longest_output(parts[index])]) for candidate in candidates]
        if progress:
            progress.advance(len(batch))
    remaining = iter(found)
    return [
        [PART_BREAK.join(ranked) for ranked in zip(*[next(remaining) for _ in sentence], strict=False)]
        for sentence in sentences
    ]
