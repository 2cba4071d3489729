"""The faults that need no model. Copies and tags are judged as in cleaning."""

import re
from collections.abc import Sequence
from typing import NamedTuple

from sgcl.audit.differences import Differences
from sgcl.audit.verdicts import Difference, Reason
from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.copies import CopyTest
from sgcl.corpus.cleaning.markup import has_broken_encoding, has_placeholder_fault, lone_tags
from sgcl.corpus.cleaning.overlap import wording
from sgcl.corpus.pairs import Pair
from sgcl.spans import Span, find_spans, without_spans

_LEARNT_FROM = 5000
_MOST_CHARACTERS = 2000
_OBJECT = "\ufffc"
_CODE_MARKS = re.compile(r"(?::[\w+-]{1,30}){1,3}:`|`")


class Inspection(NamedTuple):
    broken_rule: Reason
    differences: list[Difference]
    is_copy: bool
    target_wording: str
    prose: tuple[str, str]
    """What the models read. Code and addresses are one sign each, since they tell nothing of the language around."""


class Rules:
    def __init__(self, sample: Sequence[tuple[str, str]], languages: tuple[str, str], settings: Audit) -> None:
        """`sample` is in a random order, and shows what is usual in the corpus."""
        self._settings, self._copies = settings, CopyTest(sample[:_LEARNT_FROM])
        self._differences = Differences(sample[:_LEARNT_FROM], languages[1])

    def inspect(self, texts: tuple[str, str]) -> Inspection:
        (source, target), spans, differences = texts, [find_spans(text) for text in texts], []
        if any(spans) and source and target:
            if self._settings.markup and any(tags := lone_tags(spans)):
                differences.append(Difference(Reason.TAGS_DIFFER, tags[0], tags[1], is_conflict=True))
            if self._settings.differences:
                differences += self._differences.of(texts, spans)
        is_copy = (target_wording := wording(target)) == wording(source)
        if not (source and target):
            rule = Reason.EMPTY
        elif has_broken_encoding(source) or has_broken_encoding(target):
            rule = Reason.BROKEN_ENCODING
        elif self._settings.markup and has_placeholder_fault(Pair(0, *texts)):
            rule = Reason.PLACEHOLDER
        elif is_copy and self._copies.is_untranslated(source):
            rule = Reason.COPIED
        else:
            rule = next((difference.reason for difference in differences if difference.is_conflict), Reason.NONE)
        return Inspection(rule, differences, is_copy, target_wording, _prose(texts, spans))


def _prose(texts: tuple[str, str], spans: list[list[Span]]) -> tuple[str, str]:
    def masked(side: int) -> str:
        # Code that one side alone has may be plain words on the other.
        hidden = (s for s in spans[side] if s.kind != "number" and (s.kind != "code" or s.text in texts[1 - side]))
        return _CODE_MARKS.sub("", without_spans(texts[side], list(hidden), _OBJECT))

    source, target = (masked(0), masked(1)) if any(spans) else texts
    if (longest := max(len(source), len(target))) <= _MOST_CHARACTERS:
        return source, target
    # Of a very long pair, each side keeps the same share.
    return source[: len(source) * _MOST_CHARACTERS // longest], target[: len(target) * _MOST_CHARACTERS // longest]
