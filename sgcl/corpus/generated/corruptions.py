"""Spoil a sentence on purpose, in any script. The audit's decoys and the setting `noise` both use these."""

from random import Random

import regex

from sgcl.languages import UNSPACED_SCRIPTS

_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]\p{{M}}* ?|[^ {UNSPACED_SCRIPTS}]+ ?")
_UNSPACED = regex.compile(rf"[{UNSPACED_SCRIPTS}]")
_TAGS = ("<p>{}</p>", "{}<br/>", '<span class="text">{}</span>', "<td>{}")


def cut_short(text: str, rng: Random) -> str:
    """The first 25% to 70% of the words."""
    words = _words(text)
    return _joined(words[: max(1, round(len(words) * rng.uniform(0.25, 0.7)))])


def thinned(text: str, rng: Random) -> str:
    """Without 30% to 70% of the words: either the first ones, or any."""
    words = _words(text)
    left = max(1, round(len(words) * rng.uniform(0.3, 0.7)))
    if rng.random() < 0.5:
        return _joined(words[-left:])
    return _joined([words[place] for place in sorted(rng.sample(range(len(words)), left))])


def extended(text: str, other: str, rng: Random) -> str:
    """With the other text before or after it."""
    return f"{text} {other}" if rng.random() < 0.5 else f"{other} {text}"


def mingled(text: str, other: str, rng: Random) -> str:
    """With 30% to 70% of the words replaced by words of the other text."""
    share, strangers = rng.uniform(0.3, 0.7), _words(other)
    return _joined([rng.choice(strangers) if rng.random() < share else word for word in _words(text)])


def shuffled(text: str, rng: Random) -> str:
    words = _words(text)
    rng.shuffle(words)
    return _joined(words)


def scrambled(text: str, rng: Random) -> str:
    """The characters in a random order."""
    return " ".join("".join(rng.sample(text, len(text))).split())


def spliced(text: str, other: str, rng: Random) -> str:
    """The start of one text and the end of the other, with 25% to 50% of `text` left."""
    share, first, second = rng.uniform(0.25, 0.5), _words(text), _words(other)
    if rng.random() < 0.5:
        share, first, second = 1 - share, second, first
    return _joined(first[: round(len(first) * share)] + second[round(len(second) * share) :])


def marked_up(text: str, rng: Random) -> str:
    """With HTML tags, or as UTF-8 that was read as Windows-1252."""
    if text.isascii() or rng.random() < 0.5:
        return rng.choice(_TAGS).format(text)
    return " ".join(text.encode().decode("cp1252", "replace").split())


def _words(text: str) -> list[str]:
    """Each with the space after it. In a script without spaces, a character counts as a word."""
    return _WORD.findall(f"{text} ") if _UNSPACED.search(text) else [f"{word} " for word in text.split()]


def _joined(words: list[str]) -> str:
    return "".join(words).strip()
