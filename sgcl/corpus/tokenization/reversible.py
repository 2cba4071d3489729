"""Moses' and Jieba's word boundaries, with the marks of `markers` wherever joining would otherwise have to guess.

Those two only say where to cut. The words are taken from the raw text, so no character is changed or lost.
"""

import functools
import unicodedata
from itertools import accumulate, pairwise

import regex

from sgcl.corpus.tokenization.chinese import jieba_words
from sgcl.corpus.tokenization.long_runs import in_short_runs
from sgcl.corpus.tokenization.markers import JOINER, SPACE, escaped, has_cjk, joins_unmarked
from sgcl.corpus.tokenization.moses import Tokenizer

# Flags are matched first, since `\X` would count back through a whole row of them at each one.
_GRAPHEME = regex.compile(r"\p{Regional_Indicator}{2}(?=\p{Regional_Indicator})|\X")
_HAN, _KANA = regex.compile(r"\p{Han}"), regex.compile(r"[\p{Hiragana}\p{Katakana}]")
# The soft hyphen, the zero-width joiners, and the dot that ends each Tibetan syllable.
_INSIDE_WORDS = "\u00ad\u200c\u200d\u2060\u0f0b"
# Moses makes a word of each.
_SYMBOL = "¤"


class ReversibleTokenizer(Tokenizer):
    def __init__(self, language: str, split_hyphens: bool, chinese: bool) -> None:
        """Jieba cuts any run of Han characters. One with kana in it is taken for Japanese, unless `chinese`."""
        # For these Moses would take seconds to learn letters that the stand-ins make needless.
        super().__init__("und" if language in ("zh", "ja", "ko") else language, split_hyphens)
        self._chinese = chinese

    def words(self, sentence: str) -> list[str]:
        """`sentence` has only single, plain spaces."""
        if has_cjk(sentence):
            return self._tokenize_in_context("", sentence, "").split()
        return self._punctuated(sentence).sub(self._tokenize_match, sentence).split()

    def _is_plain_character(self, character: str) -> bool:
        return _is_word_character(character)

    def _tokenize_in_context(self, before: str, text: str, after: str) -> str:
        runs = text.split()
        for_jieba = [self._is_chinese(run) for run in runs]
        stand_ins = ["A" if chinese else self._stand_in(run) for run, chinese in zip(runs, for_jieba, strict=True)]
        found = stand_ins if all(for_jieba) else self._by_moses(in_short_runs(" ".join([before, *stand_ins, after])))
        lengths = (1 if word == "@-@" else len(word) for word in found[bool(before) :])
        words: list[str] = []
        for run, stand_in, chinese in zip(runs, stand_ins, for_jieba, strict=True):
            ends = [next(lengths)]
            while ends[-1] < len(stand_in):
                ends.append(ends[-1] + next(lengths))
            if chinese:
                ends = list(accumulate(map(len, jieba_words(in_short_runs(run)))))
            marked = _marked(_cut(run, ends[:-1]))
            if words and joins_unmarked(words[-1], marked[0]):
                words.append(SPACE)
            words += marked
        return " ".join(words) + " "

    def _is_chinese(self, run: str) -> bool:
        return bool(not run.isascii() and _HAN.search(run) and (self._chinese or not _KANA.search(run)))

    def _stand_in(self, run: str) -> str:
        """Text of the same length that Moses will not change, and in which it knows every letter for one."""
        if not (run.isascii() and run.isprintable()):
            run = "".join(map(self._grapheme_stand_in, _GRAPHEME.findall(run)))
        return run.replace("DOTMULTI", "DOTMULTA")

    def _grapheme_stand_in(self, grapheme: str) -> str:
        first = grapheme[0]
        if _is_word_character(first):
            return "".join(one if one in self._alphanumeric else "A" for one in grapheme)
        return (first if "!" <= first <= "~" else _SYMBOL).ljust(len(grapheme), _SYMBOL)


def _is_word_character(character: str) -> bool:
    category = unicodedata.category(character)
    return category[0] in "LM" or category == "Nd" or character in _INSIDE_WORDS


def _cut(run: str, places: list[int]) -> list[str]:
    """Cut at `places`, but not inside a grapheme, nor between the letters that Jieba takes one by one."""
    if places and not run.isascii():
        boundaries = set(accumulate(map(len, _GRAPHEME.findall(run))))
        places = [place for place in places if place in boundaries and not _is_inside_word(run[place - 1 : place + 1])]
    return [run[start:end] for start, end in pairwise([0, *places, len(run)])]


@functools.lru_cache(10_000)
def _is_inside_word(neighbours: str) -> bool:
    # An emoji may end in a variation selector or a keycap, which are marks.
    return all(map(_is_word_character, neighbours)) and not has_cjk(neighbours) and neighbours[0] not in "\ufe0f\u20e3"


def _marked(words: list[str]) -> list[str]:
    """The joiner goes on the punctuation, so that a word is the same with and without a comma after it."""
    marked = list(map(escaped, words))
    only_punctuation_so_far = True
    for index, (left, right) in enumerate(pairwise(words)):
        only_punctuation_so_far = only_punctuation_so_far and not any(map(str.isalnum, left))
        if joins_unmarked(left, right):
            continue
        if only_punctuation_so_far or _is_word_character(right[0]):
            marked[index] += JOINER
        else:
            marked[index + 1] = JOINER + marked[index + 1]
    return marked
