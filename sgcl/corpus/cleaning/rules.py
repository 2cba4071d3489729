"""The rules that drop training pairs. A pair counts for the first rule that it breaks."""

import hashlib
import math
import random
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.copies import CopyTest
from sgcl.corpus.cleaning.language_checks import script_share
from sgcl.corpus.cleaning.markup import has_markup_fault, has_placeholder_fault
from sgcl.corpus.cleaning.overlap import guarded, wording
from sgcl.corpus.cleaning.warnings import EXAMPLES
from sgcl.corpus.marks import marked
from sgcl.corpus.pairs import Pair, comparable, format_pair, parse_pair, plain_spaced, read_rows
from sgcl.corpus.subwords.pieces import UNKNOWN
from sgcl.corpus.tokenization.tokenizer import count_reversible_words, tokenizer
from sgcl.errors import UserError
from sgcl.languages import is_chinese, lacks_word_breaks
from sgcl.runtime.parallel import map_chunks
from sgcl.scripts import SAMPLE_LINES, is_unspaced, sample_text

WORD_RULES = (
    *("held_out", "shares_held_out", "overlap", "empty", "placeholders", "markup", "copies", "addresses"),
    *("length", "ratio", "script", "language", "duplicates"),
)
SUBWORD_RULES = ("subword_length", "subword_ratio")
# Only the vocabulary of a pretrained model can lack a part of a target.
UNKNOWN_RULE = "unknown_subwords"
_ADDRESS = re.compile(r"https?://|\bwww\.\w|\w@\w[\w-]{0,62}\.[a-z]{2}", re.IGNORECASE)
# A side with more characters than this for each allowed word is too long without being tokenized.
_CHARACTERS_PER_WORD_AT_MOST = 40
_CHARACTERS_PER_UNSPACED_WORD = 3
# One word may well need so many in another language.
_WORDS_OF_A_TERM = 6


class _Side:
    """The measures of one language's sentences."""

    def __init__(self, language: str, other_language: str, text: Text, settings: Cleaning, sample: list[str]) -> None:
        self.tokenize = tokenizer(language, text)
        self._count = count_reversible_words if text.reversible else lambda words: len(words.split())
        if text.tokenize and (is_chinese(language) or lacks_word_breaks(language)):
            # Jieba finds the words of Chinese.
            self._counts_characters = not is_chinese(language)
        else:
            self._counts_characters = is_unspaced(sample_text(sample))
        self.script_share: Callable[[str], float] = (
            script_share(language, sample) if settings.min_script_share else lambda words: 1.0
        )
        self.is_foreign: Callable[[str], bool] = lambda sentence: False
        if settings.language:
            # numba takes a while to load.
            from sgcl.corpus.cleaning.language_id import LanguageTest

            self.is_foreign = LanguageTest(language, other_language, sample).is_foreign

    def length(self, words: str, raw: str) -> int:
        if words and self._counts_characters:
            return math.ceil(len(raw) / _CHARACTERS_PER_UNSPACED_WORD)
        return self._count(words)


class Cleaner:
    def __init__(
        self,
        languages: tuple[str, str],
        text: Text,
        settings: Cleaning,
        held_out: list[Pair],
        protected: list[Pair],
        sample: Sequence[Pair] = (),
    ) -> None:
        """`protected` holds the given validation and test sets. `sample` shows how the text is written."""
        self._settings, self._marks = settings, text.marks
        source, target = languages
        self._source = _Side(source, target, text, settings, [pair.source for pair in sample])
        self._target = _Side(target, source, text, settings, [pair.target for pair in sample])
        self._held_out_lines = {pair.line for pair in held_out}
        self._held_out, self._all_sets = guarded(held_out, settings), guarded([*held_out, *protected], settings)
        self._plain = comparable if text.compose_accents else plain_spaced
        self._copies = CopyTest((comparable(pair.source), comparable(pair.target)) for pair in sample)
        self.drops = Counter(dict.fromkeys(WORD_RULES, 0))
        self.examples: defaultdict[str, list[Pair]] = defaultdict(list)

    def clean(self, rows: Iterable[str], processes: int) -> Iterator[str]:
        """The rows that pass, tokenized. `drops` counts the others, and `examples` has the first for each rule."""
        # 20M hashes take under 2 GB; the chance that two different pairs among them collide is 1 in 100,000.
        seen: set[int] = set()
        for kept, dropped in map_chunks(self._clean_chunk, rows, processes):
            for rule, row in dropped:
                self._drop(rule, row)
            for row, mark in kept:
                if mark in seen:
                    self._drop("duplicates", row)
                    continue
                if self._settings.duplicates:
                    seen.add(mark)
                yield row

    def _drop(self, rule: str, row: str) -> None:
        self.drops[rule] += 1
        if self.drops[rule] <= EXAMPLES:
            self.examples[rule].append(parse_pair(row))

    def _clean_chunk(self, rows: list[str]) -> tuple[list[tuple[str, int]], list[tuple[str, str]]]:
        kept, dropped = [], []
        for row in rows:
            if isinstance(found := next(self.verdicts(pair := parse_pair(row))), Pair):
                has_marks = self._marks and (with_marks := marked(pair)) != pair
                kept.append((format_pair(self._tokenized(with_marks) if has_marks else found), fingerprint(found)))
            else:
                dropped.append((found, row))
        return kept, dropped

    def verdicts(self, pair: Pair) -> Iterator[str | Pair]:
        """Each rule that the pair breaks, apart from `duplicates`, and last the tokenized pair."""
        yield from self._broken_by_raw(plain := pair.rewritten(self._plain))
        words = self._tokenized(pair)
        yield from self._broken_by_words(words, plain)
        yield words

    def _tokenized(self, pair: Pair) -> Pair:
        return Pair(pair.line, self._source.tokenize(pair.source), self._target.tokenize(pair.target))

    def _broken_by_raw(self, pair: Pair) -> Iterator[str]:
        settings = self._settings
        source, target = wording(pair.source), wording(pair.target)
        if pair.line in self._held_out_lines:
            yield "held_out"
        if self._all_sets.shares_with(pair):
            yield "shares_held_out" if self._held_out.shares_with(pair) else "overlap"
        if settings.empty and not (source and target):
            yield "empty"
        if settings.placeholders and has_placeholder_fault(pair, settings.strict):
            yield "placeholders"
        if settings.markup and has_markup_fault(pair, settings.strict):
            yield "markup"
        if settings.copies and source == target and (settings.strict or self._copies.is_untranslated(pair.source)):
            yield "copies"
        if settings.addresses and (_ADDRESS.search(pair.source) or _ADDRESS.search(pair.target)):
            yield "addresses"
        if max(len(pair.source), len(pair.target)) > _CHARACTERS_PER_WORD_AT_MOST * settings.max_words:
            yield "length"

    def _broken_by_words(self, words: Pair, raw: Pair) -> Iterator[str]:
        settings, source, target = self._settings, self._source, self._target
        lengths = source.length(words.source, raw.source), target.length(words.target, raw.target)
        # Moses removes control characters, which can leave nothing.
        if settings.empty and not all(lengths):
            yield "empty"
        if any(length and not settings.min_words <= length <= settings.max_words for length in lengths):
            yield "length"
        if _exceeds_ratio(lengths, settings.max_ratio) and (settings.strict or max(lengths) > _WORDS_OF_A_TERM):
            yield "ratio"
        if min(source.script_share(words.source), target.script_share(words.target)) < settings.min_script_share:
            yield "script"
        if source.is_foreign(raw.source) or target.is_foreign(raw.target):
            yield "language"


def fingerprint(words: Pair) -> int:
    return int.from_bytes(hashlib.blake2b(f"{words.source}\t{words.target}".encode(), digest_size=8).digest(), "little")


def sample_of(corpus: Path, rows: int) -> list[Pair]:
    """A sample that is the same in every run. It spans the whole corpus, which may have different parts."""
    rng = random.Random(1)
    # Of the generator's methods, only `random` is promised to give the same numbers in every version of Python.
    wanted = {int(rng.random() * rows) for _ in range(SAMPLE_LINES)} if rows > SAMPLE_LINES else range(rows)
    return [parse_pair(row) for index, row in enumerate(read_rows(corpus)) if index in wanted]


def broken_by_subwords(
    source: list[str], target: list[str], settings: Cleaning, is_pretrained: bool = False
) -> str | None:
    if max(lengths := (len(source), len(target))) > settings.max_subwords:
        return "subword_length"
    if _exceeds_ratio(lengths, settings.max_subword_ratio):
        return "subword_ratio"
    return UNKNOWN_RULE if is_pretrained and UNKNOWN in target else None


def require_pairs(read: int, drops: dict[str, int]) -> None:
    if sum(drops.values()) == read:
        reasons = ", ".join(f"{rule} {count:,}" for rule, count in drops.items() if count)
        raise UserError(f"cleaning dropped all {read:,} training pairs ({reasons}). Check `data` and `cleaning`.")


def _exceeds_ratio(lengths: tuple[int, int], ratio: float | None) -> bool:
    return ratio is not None and 0 < ratio * min(lengths) < max(lengths)
