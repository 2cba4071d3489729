"""Chinese words, and the spaces around them."""

import functools
import logging
import re
from typing import Any

_CHARACTER = "\u2018-\u201d\u2026\u2e80-\u9fff\uf900-\ufaff\ufe30-\ufe4f\uff00-\uffef\U00020000-\U0003ffff"
_OTHER_LETTER = rf"[^\W{_CHARACTER}]"
_NOT_BETWEEN_OTHER_WORDS = re.compile(rf"(?<!{_OTHER_LETTER}) | (?!{_OTHER_LETTER})")
_BESIDE_CHARACTER = re.compile(rf"(?<=[{_CHARACTER}]) | (?=[{_CHARACTER}])")


def jieba_words(text: str) -> list[str]:
    return [word for word in load_jieba().cut(text) if word != " "]


def join_words(words: list[str]) -> str:
    """Guesses that only words of other scripts had spaces between them."""
    return _NOT_BETWEEN_OTHER_WORDS.sub("", " ".join(words))


def without_spaces(sentence: str) -> str:
    """Undo another tool's segmentation. `New York` keeps its space."""
    return _BESIDE_CHARACTER.sub("", " ".join(sentence.split()))


@functools.cache
def load_jieba() -> Any:
    import jieba

    jieba.setLogLevel(logging.WARNING)
    segmenter = jieba.Tokenizer()
    # `initialize` would share a cache file in /tmp with every other user, and is no quicker.
    segmenter.FREQ, segmenter.total = segmenter.gen_pfdict(segmenter.get_dict_file())
    segmenter.initialized = True
    return segmenter
