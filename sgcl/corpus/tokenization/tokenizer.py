"""Raw text to words, and back. sacremoses and Jieba are slow to import, so each waits until it is needed."""

import math
import re
from collections.abc import Callable
from itertools import filterfalse

import regex

from sgcl.config.text import Text
from sgcl.corpus.pairs import TYPOGRAPHIC_SPACE, composed, plain_spaced
from sgcl.corpus.tokenization import chinese
from sgcl.corpus.tokenization.long_runs import in_short_runs
from sgcl.corpus.tokenization.markers import JOINER, SPACE, SPACE_WORDS, WORD_OF_SPACE, escaped, joined
from sgcl.corpus.tokenization.text_revisions import LanguageRules, language_rules
from sgcl.languages import UNSPACED_SCRIPTS

_UNSPACED = regex.compile(f"[{UNSPACED_SCRIPTS}]")
# No segmenter is at hand for these scripts.
_UNSEGMENTED = regex.compile(rf"[[{UNSPACED_SCRIPTS}]--\p{{Han}}]", regex.V1)
_CHARACTERS_PER_UNSEGMENTED_WORD = 3
_RECORDED_SPACES = {SPACE, *SPACE_WORDS}
# A text without these has neither a recorded space nor an unspaced script.
_UNUSUAL = re.compile(f"[^\0-\u0dff\u1e00-\u20ff{JOINER}]")


def tokenizer(language: str, settings: Text) -> Callable[[str], str]:
    """A function from a raw sentence to its words, with single spaces between them."""
    rules = language_rules(language, settings.revision)
    split, normalize = _word_splitter(rules, settings), _normalizer(rules, settings)

    def words_of(sentence: str) -> str:
        sentence = plain_spaced(sentence)
        if settings.remove_chinese_spaces and rules.chinese:
            sentence = chinese.without_spaces(sentence)
        if not settings.reversible:
            sentence = in_short_runs(sentence)
        words = " ".join(split(normalize(sentence)))
        # Moses needs the capitals to tell abbreviations from full stops.
        return rules.lower(words) if settings.lowercase else words

    def tokenize(sentence: str) -> str:
        sentence = composed(sentence) if settings.compose_accents else sentence
        if not (settings.reversible and settings.no_break_spaces):
            return words_of(sentence)
        parts = TYPOGRAPHIC_SPACE.split(sentence.strip())
        return " ".join(filter(None, (WORD_OF_SPACE.get(part) or words_of(part) for part in parts)))

    return tokenize


def detokenizer(language: str, settings: Text) -> Callable[[list[str]], str]:
    if settings.reversible:
        return lambda words: joined(" ".join(words), settings.tokenize)
    rules = language_rules(language, settings.revision)
    if not settings.tokenize or rules.unspaced:
        return " ".join
    if rules.chinese:
        return chinese.join_words
    from sgcl.corpus.tokenization.moses import Detokenizer

    return Detokenizer(rules.code).sentence


def count_reversible_words(words: str) -> int:
    """A recorded space is no word, and a phrase in Thai or Japanese is several."""
    if not _UNUSUAL.search(words):
        return len(words.split())
    real = list(filterfalse(_RECORDED_SPACES.__contains__, words.split()))
    if not _UNSPACED.search(words):
        return len(real)
    return sum(
        math.ceil(len(word) / _CHARACTERS_PER_UNSEGMENTED_WORD) if _UNSEGMENTED.search(word) else 1 for word in real
    )


def _normalizer(rules: LanguageRules, settings: Text) -> Callable[[str], str]:
    # Moses' normaliser would turn Chinese punctuation into Western, which the references do not use.
    if not settings.normalize_punctuation or rules.chinese or rules.unspaced:
        return str
    from sacremoses import MosesPunctNormalizer

    normalize = MosesPunctNormalizer(rules.code).normalize
    if settings.reversible:
        return lambda sentence: sentence if _UNSPACED.search(sentence) else normalize(sentence)
    return normalize


def _word_splitter(rules: LanguageRules, settings: Text) -> Callable[[str], list[str]]:
    if not settings.tokenize:
        return (lambda sentence: escaped(sentence).split()) if settings.reversible else str.split
    if rules.chinese:
        chinese.load_jieba()  # Before the workers are forked, so that they share its dictionary.
    if settings.reversible:
        from sgcl.corpus.tokenization.reversible import ReversibleTokenizer

        return ReversibleTokenizer(rules.code, settings.split_hyphens, rules.chinese).words
    if rules.unspaced:
        return str.split
    if rules.chinese:
        return chinese.jieba_words
    from sgcl.corpus.tokenization.moses import Tokenizer

    return Tokenizer(rules.code, settings.split_hyphens).words
