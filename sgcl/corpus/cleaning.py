"""The rules that drop training pairs. A pair counts for the first rule that it breaks."""

import hashlib
import math
import re
from collections import Counter
from collections.abc import Callable, Iterable, Iterator

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.language_checks import foreignness_test, script_share
from sgcl.corpus.overlap import Sentences, wording
from sgcl.corpus.pairs import Pair, format_pair, parse_pair
from sgcl.corpus.tokenizing import tokenizer
from sgcl.errors import UserError
from sgcl.languages import lacks_word_breaks
from sgcl.runtime.parallel import map_chunks

WORD_RULES = (
    *("held_out", "shares_held_out", "overlap", "empty", "copies", "addresses"),
    *("length", "ratio", "script", "language", "duplicates"),
)
SUBWORD_RULES = ("subword_length", "subword_ratio")
_ADDRESS = re.compile(r"https?://|\bwww\.\w|\w@\w[\w-]{0,62}\.[a-z]{2}", re.IGNORECASE)
# A side with more characters than this for each allowed word is too long without being tokenized.
_CHARACTERS_PER_WORD_AT_MOST = 40
_CHARACTERS_PER_UNSPACED_WORD = 3


class _Side:
    """The measures of one language's sentences."""

    def __init__(self, language: str, text: Text, settings: Cleaning) -> None:
        self.tokenize = tokenizer(language, text)
        self._unspaced = text.tokenize and lacks_word_breaks(language)
        self.script_share: Callable[[str], float] = (
            script_share(language) if settings.min_script_share else lambda words: 1.0
        )
        self.is_foreign: Callable[[str], bool] = (
            foreignness_test(language) if settings.language else lambda sentence: False
        )

    def length(self, words: str) -> int:
        return math.ceil(len(words) / _CHARACTERS_PER_UNSPACED_WORD) if self._unspaced else len(words.split())


class Cleaner:
    def __init__(
        self,
        languages: tuple[str, str],
        text: Text,
        settings: Cleaning,
        held_out: list[Pair],
        protected: list[Pair],
    ) -> None:
        """`protected` holds the pairs of the sets that `drop_overlap` names."""
        self._settings = settings
        self._source, self._target = (_Side(language, text, settings) for language in languages)
        self._held_out_lines = {pair.line for pair in held_out}
        self._held_out = Sentences(held_out)
        self._protected = Sentences(protected)
        self.drops = Counter(dict.fromkeys(WORD_RULES, 0))

    def clean(self, rows: Iterable[str], processes: int) -> Iterator[str]:
        """The rows that pass, tokenized. `drops` counts the others."""
        # 20M hashes take under 2 GB; the chance that two different pairs among them collide is 1 in 100,000.
        seen: set[int] = set()
        for kept, drops in map_chunks(self._clean_chunk, rows, processes):
            self.drops.update(drops)
            for row, fingerprint in kept:
                if fingerprint in seen:
                    self.drops["duplicates"] += 1
                    continue
                if self._settings.duplicates:
                    seen.add(fingerprint)
                yield row

    def _clean_chunk(self, rows: list[str]) -> tuple[list[tuple[str, int]], Counter[str]]:
        kept = []
        drops: Counter[str] = Counter()
        for pair in map(parse_pair, rows):
            if not (rule := self._broken_by_raw(pair)):
                words = Pair(pair.line, self._source.tokenize(pair.source), self._target.tokenize(pair.target))
                rule = self._broken_by_words(words, pair)
            if rule:
                drops[rule] += 1
            else:
                digest = hashlib.blake2b(f"{words.source}\t{words.target}".encode(), digest_size=8).digest()
                kept.append((format_pair(words), int.from_bytes(digest, "little")))
        return kept, drops

    def _broken_by_raw(self, pair: Pair) -> str | None:
        settings = self._settings
        source, target = wording(pair.source), wording(pair.target)
        if pair.line in self._held_out_lines:
            return "held_out"
        if self._held_out.has_either(source, target):
            return "shares_held_out"
        if self._protected.has_either(source, target):
            return "overlap"
        if settings.empty and not (source and target):
            return "empty"
        if settings.copies and source == target:
            return "copies"
        if settings.addresses and (_ADDRESS.search(pair.source) or _ADDRESS.search(pair.target)):
            return "addresses"
        if max(len(pair.source), len(pair.target)) > _CHARACTERS_PER_WORD_AT_MOST * settings.max_words:
            return "length"
        return None

    def _broken_by_words(self, words: Pair, raw: Pair) -> str | None:
        settings, source, target = self._settings, self._source, self._target
        lengths = source.length(words.source), target.length(words.target)
        # Moses removes control characters, which can leave nothing.
        if settings.empty and not all(lengths):
            return "empty"
        if any(length and not settings.min_words <= length <= settings.max_words for length in lengths):
            return "length"
        if _exceeds_ratio(lengths, settings.max_ratio):
            return "ratio"
        if min(source.script_share(words.source), target.script_share(words.target)) < settings.min_script_share:
            return "script"
        if source.is_foreign(raw.source) or target.is_foreign(raw.target):
            return "language"
        return None


def broken_by_subwords(lengths: tuple[int, int], settings: Cleaning) -> str | None:
    if max(lengths) > settings.max_subwords:
        return "subword_length"
    return "subword_ratio" if _exceeds_ratio(lengths, settings.max_subword_ratio) else None


def require_pairs(read: int, drops: dict[str, int]) -> None:
    if sum(drops.values()) == read:
        reasons = ", ".join(f"{rule} {count:,}" for rule, count in drops.items() if count)
        raise UserError(f"cleaning dropped all {read:,} training pairs ({reasons}). Check `data` and `cleaning`.")


def _exceeds_ratio(lengths: tuple[int, int], ratio: float | None) -> bool:
    return ratio is not None and 0 < ratio * min(lengths) < max(lengths)
