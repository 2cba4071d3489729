"""Whether a training pair shares a sentence with a validation or test set."""

from collections.abc import Iterable

import regex

from sgcl.corpus.pairs import Pair

_PUNCTUATION = regex.compile(r"\p{P}+")


def wording(sentence: str) -> str:
    """The sentence apart from case, spaces and punctuation."""
    return _PUNCTUATION.sub("", sentence.casefold().replace(" ", "")) or sentence


class Sentences:
    """The wordings of a set's sources and references."""

    def __init__(self, pairs: Iterable[Pair] = ()) -> None:
        self.sources: set[str] = set()
        self.targets: set[str] = set()
        for pair in pairs:
            self.add(pair)

    def add(self, pair: Pair) -> None:
        self.sources.update(filter(None, [wording(pair.source)]))
        self.targets.update(filter(None, map(wording, pair.references)))

    def shares_with(self, pair: Pair) -> bool:
        return any(self.has_either(wording(pair.source), wording(text)) for text in pair.references)

    def has_either(self, source_wording: str, target_wording: str) -> bool:
        return source_wording in self.sources or target_wording in self.targets
