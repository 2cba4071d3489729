"""A label marks its access key inside a word, as in `E&xit` or `_Open`. A model reads the word without the mark."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from sgcl.corpus.tokenization.markers import has_cjk
from sgcl.spans import find_spans, replaced

# Neither `R&D` nor `max_size` has a key.
_MARK = r"(?<!\p{Lu})&|&(?=\p{Ll})|(?<!\w)_|(?<=\b\p{Lu}\p{Ll}*)_(?=\p{Ll})"
# A label is short, has one mark, and neither begins in lower case nor ends with a full stop.
_LABEL = regex.compile(rf"(?=.{{,60}}$)(?![&_]?\p{{Ll}})[^&_]*(?<!\()({_MARK})(\p{{L}})[^&_]*(?<!\w\.)")


class AccessKey(NamedTuple):
    mark: str
    letter: str

    def put_into(self, text: str, patterns: Sequence[regex.Pattern]) -> str:
        """At the same letter, or else at the first. Chinese and Japanese add the key in brackets."""
        words = replaced(text, ((span, " " * len(span.text)) for span in find_spans(text, patterns)))
        choices = rf"(?i)\b{self.letter}", f"(?i){self.letter}", r"\p{L}"
        found = next(filter(None, (regex.search(choice, words) for choice in choices)), None)
        if found and not has_cjk(found[0]):
            return text[: found.start()] + self.mark + text[found.start() :]
        end = len(text.rstrip(".…:： \r\n"))
        return f"{text[:end]}({self.mark}{self.letter.upper()}){text[end:]}"


def without_access_key(line: str, patterns: Sequence[regex.Pattern]) -> tuple[str, AccessKey | None]:
    if not (label := _LABEL.fullmatch(line)):
        return line, None
    plain = line[: label.start(1)] + line[label.end(1) :]
    if [span.text for span in find_spans(line, patterns)] != [span.text for span in find_spans(plain, patterns)]:
        return line, None
    return plain, AccessKey(*label.groups())
