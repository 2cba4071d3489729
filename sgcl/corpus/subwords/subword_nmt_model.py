"""BPE over tokenized words, with the codes and subwords of subword-nmt."""

import functools
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path

from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS, MARKER, SPACE_WORDS
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked

# subword-nmt's time grows with the square of a word's length, so a longer word is handled in stretches.
LONGEST_WORD = 100


def learn_codes(word_counts: Counter[str], merges: int) -> str:
    """The text of a subword-nmt codes file."""
    from sgcl.corpus.subwords.merges import best_merges

    stretches: Counter[str] = Counter()
    for word, count in word_counts.items():
        for stretch in _stretches(word):
            stretches[stretch] += count
    rows = [f"{left} {right}\n" for left, right in tracked(islice(best_merges(stretches), merges), "merges", merges)]
    if not rows:
        raise UserError("BPE found nothing to merge: the training text has next to no words of several letters")
    return "".join(["#version: 0.2\n", *rows])


def segmenter(codes: Path) -> Callable[[str], list[str]]:
    """A function from tokenized text to its subwords."""
    from subword_nmt.apply_bpe import BPE

    with codes.open(encoding="utf-8", newline="\n") as file:
        bpe = BPE(file, separator=MARKER)

    @functools.lru_cache(maxsize=200_000)
    def segment_word(word: str) -> tuple[str, ...]:
        if word in SPACE_WORDS:
            return (word,)
        pieces = [piece for stretch in _stretches(word) for piece in _unmarked(bpe.segment_tokens([stretch]))]
        bpe.cache.clear()  # Its own cache has no bound.
        last = pieces.pop()
        # Text that looks like the marker or a control symbol is cut once more, so that it stays text.
        if last.endswith(MARKER) or last in CONTROL_SYMBOLS:
            pieces.append(last[:-1])
            last = last[-1]
        return (*(piece + MARKER for piece in pieces), last)

    return lambda text: list(chain.from_iterable(map(segment_word, text.split())))


def _stretches(word: str) -> list[str]:
    return [word[start : start + LONGEST_WORD] for start in range(0, len(word), LONGEST_WORD)]


def _unmarked(subwords: list[str]) -> list[str]:
    return [*(subword.removesuffix(MARKER) for subword in subwords[:-1]), subwords[-1]]
