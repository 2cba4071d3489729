"""Keeps known characters from becoming `<unk>`.

subword-nmt can make a subword that training never saw, since there it was always merged further. Such a subword is
cut into the fewest that the dictionary has.
"""

from collections.abc import Container, Iterable

from sgcl.config.text import LONGEST_INPUT
from sgcl.corpus.tokenization.markers import CONTROL_SYMBOLS, JOINER, MARKER, SPACE, SPACE_WORDS


def fallback_symbols(seen: Iterable[str]) -> set[str]:
    """What a dictionary needs, besides the subwords `seen` in training, to spell any word of their characters."""
    letters = "".join(subword.removesuffix(MARKER) for subword in seen if subword not in SPACE_WORDS)
    return {character + end for character in {*letters, JOINER, SPACE} for end in ("", MARKER)}


def split_unknown(subwords: Iterable[str], dictionary: Container[str]) -> list[str]:
    """Subwords that join to the same text. Only characters that the dictionary cannot spell remain unknown."""
    return [part for one in subwords for part in ([one] if one in dictionary else _split(one, dictionary))]


def as_model_reads(subwords: list[str], dictionary: Container[str]) -> list[str]:
    """As `split_unknown`, but a character that is known only at the end of a word, or only inside, takes that form."""
    if all(map(dictionary.__contains__, subwords)):
        return subwords
    parts = split_unknown(subwords, dictionary)
    for index, part in enumerate(parts):
        other_form = part.removesuffix(MARKER) if part.endswith(MARKER) else part + MARKER
        if part not in dictionary and other_form in dictionary and other_form not in CONTROL_SYMBOLS:
            parts[index] = other_form
    # The model has only so many positions.
    return parts if len(parts) <= LONGEST_INPUT else subwords


def _split(subword: str, dictionary: Container[str]) -> list[str]:
    if subword in SPACE_WORDS:
        # A model that never saw this kind of space reads a plain one.
        return []
    text, ends_word = subword.removesuffix(MARKER), not subword.endswith(MARKER)

    def spellings(start: int, end: int) -> Iterable[list[str]]:
        part = text[start:end] if ends_word and end == len(text) else text[start:end] + MARKER
        if (part in dictionary and part not in CONTROL_SYMBOLS) or end - start == 1:
            yield [part]

    def cost(parts: list[str]) -> tuple[int, int]:
        return sum(part not in dictionary for part in parts), len(parts)

    # The best spelling of each beginning of the text.
    best: list[list[str]] = [[]]
    for end in range(1, len(text) + 1):
        best.append(min((best[start] + parts for start in range(end) for parts in spellings(start, end)), key=cost))
    # One unknown subword serves a model better than a row of them.
    return best[-1] if cost(best[-1])[0] < len(best[-1]) else [subword]
