"""Whether a target that repeats its source was left untranslated. Numbers, names and code are rightly the same."""

import math
from collections import Counter
from collections.abc import Iterable
from itertools import filterfalse

import regex

from sgcl.corpus.cleaning.overlap import wording
from sgcl.languages import UNSPACED_SCRIPTS
from sgcl.spans import find_spans, without_spans

_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]|(?:[^\W{UNSPACED_SCRIPTS}]|-(?=\w))+")
_NAME_SIGN = regex.compile(r"[\d_]")
# How often a translation keeps a new word, in lower case and with a capital. Close languages show higher rates.
_LEAST_RATES = 0.05, 0.3
_UNLIKELY = 1e-3


def words_of(text: str) -> list[str]:
    """Those that could be translated, so neither code nor names such as `LOG_ALERT` and `UTF-16`."""
    prose = without_spans(text, [span for span in find_spans(text) if span.kind != "number"])
    return list(filterfalse(_NAME_SIGN.search, _WORD.findall(prose)))


class CopyTest:
    def __init__(self, sample: Iterable[tuple[str, str]]) -> None:
        """The sample's translations show which words usually stay as they are."""
        self._seen, self._kept, has_capital = Counter[str](), Counter[str](), dict[str, bool]()
        for source, target in sample:
            if target and wording(source) != wording(target):
                own = {word.casefold(): word != word.lower() for word in words_of(source)}
                self._seen.update(own.keys())
                self._kept.update(own.keys() & set(_WORD.findall(target.casefold())))
                has_capital |= own
        rare = [[word for word, seen in self._seen.items() if seen == 1 and has_capital[word] == k] for k in range(2)]
        self._rates = [
            max(least, sum(self._kept[word] for word in words) / (len(words) + 20))
            for least, words in zip(_LEAST_RATES, rare, strict=True)
        ]

    def is_untranslated(self, source: str) -> bool:
        """Whether a translation would hardly keep every word of this source."""
        return math.prod(map(self._rate, words_of(source))) < _UNLIKELY

    def _rate(self, word: str) -> float:
        folded = word.casefold()
        return (self._kept[folded] + self._rates[word != word.lower()]) / (self._seen[folded] + 1)
