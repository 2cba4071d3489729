"""Many distinct pairs from a smaller real corpus. Repeated lines would only measure the libraries' caches."""

import random
from collections.abc import Iterable, Iterator, Sequence

# Real text keeps bringing new words, which BPE has to learn from and no cache has seen.
COMPOUND_SHARE = 0.03
_WRONG_WORDS = 0.3


def distinct_pairs(real: Sequence[tuple[str, str]], count: int) -> list[tuple[str, str]]:
    """The real pairs, and if they are too few, the first half of one joined to the second half of another."""
    pairs = dict.fromkeys(real)
    spliced = _spliced(real)
    for _ in range(10 * count + 1):
        if len(pairs) >= count:
            return list(pairs)[:count]
        pairs[next(spliced)] = None
    raise SystemExit(f"{len(real):,} pairs are too few to make {count:,} distinct ones")


def damaged(references: Iterable[str], seed: int) -> list[str]:
    """In place of a model's output: each reference's words, some of them replaced by those of the one before."""
    chance, sentences = random.Random(seed), [reference.split() for reference in references]
    return [
        " ".join(chance.choice(sentences[number - 1]) if chance.random() < _WRONG_WORDS else word for word in words)
        for number, words in enumerate(sentences)
    ]


def _spliced(real: Sequence[tuple[str, str]]) -> Iterator[tuple[str, str]]:
    chance = random.Random(1)

    def splice(first: str, second: str) -> str:
        start, end = first.split(), second.split()
        words = start[: len(start) // 2] + end[len(end) // 2 :]
        return "".join(word if chance.random() < COMPOUND_SHARE else f" {word}" for word in words).lstrip()

    while True:
        first, second = chance.choices(real, k=2)
        yield splice(first[0], second[0]), splice(first[1], second[1])
