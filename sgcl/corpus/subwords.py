"""Words to BPE subwords, and back. A subword that ends in `@@` goes on in the next."""

import functools
from collections import Counter
from collections.abc import Callable
from itertools import chain, islice
from pathlib import Path

from sgcl.config.text import PART_BREAK, Text
from sgcl.corpus.tokenizing import detokenizer
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked

MARKER = "@@"
CONTROL_SYMBOLS = ("<s>", "<pad>", "</s>", "<unk>")
# subword-nmt's time grows with the square of a word's length, so a longer word is handled in stretches.
LONGEST_WORD = 100
_SENTENCE_ENDS = {".", "!", "?", "。", "！", "？"}


def learn_codes(word_counts: Counter[str], merges: int) -> str:
    """The text of a subword-nmt codes file."""
    from sgcl.corpus.merges import best_merges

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
        pieces = [piece for stretch in _stretches(word) for piece in _unmarked(bpe.segment_tokens([stretch]))]
        bpe.cache.clear()  # Its own cache has no bound.
        last = pieces.pop()
        # Text that looks like the marker or a control symbol is cut once more, so that it stays text.
        if last.endswith(MARKER) or last in CONTROL_SYMBOLS:
            pieces.append(last[:-1])
            last = last[-1]
        return (*(piece + MARKER for piece in pieces), last)

    return lambda text: list(chain.from_iterable(map(segment_word, text.split())))


def join_subwords(subwords: str) -> list[str]:
    """The words. A model may stop in mid-word, and that last marker goes too."""
    return f"{subwords} ".replace(f"{MARKER} ", "").split()


def plain_text_writer(language: str, settings: Text) -> Callable[[str], str]:
    """A function from a model's subwords to text as people write it."""
    detokenize = detokenizer(language, settings)
    return lambda subwords: detokenize(join_subwords(subwords))


def in_parts(subwords: list[str], longest: int) -> str:
    """Join the subwords, and mark breaks where the sentence is longer than a model takes."""
    parts = []
    start = 0
    while len(subwords) - start > longest:
        ends = range(start + longest, start, -1)
        after_sentence = (end for end in ends if subwords[end - 1] in _SENTENCE_ENDS)
        after_word = (end for end in ends if not subwords[end - 1].endswith(MARKER))
        end = next(after_sentence, None) or next(after_word, ends[0])
        parts.append(subwords[start:end])
        start = end
    return PART_BREAK.join(" ".join(part) for part in [*parts, subwords[start:]])


def _stretches(word: str) -> list[str]:
    return [word[start : start + LONGEST_WORD] for start in range(0, len(word), LONGEST_WORD)]


def _unmarked(subwords: list[str]) -> list[str]:
    return [*(subword.removesuffix(MARKER) for subword in subwords[:-1]), subwords[-1]]
