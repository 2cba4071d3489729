"""The work on one sentence: the ways to show it to a model, until a translation keeps all its spans."""

import copy
import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import regex

from sgcl.corpus.tokenization.text_revisions import LanguageRules
from sgcl.translate import restoring
from sgcl.translate.casing import Case, cased
from sgcl.translate.flags import FORCED, flags_of
from sgcl.translate.glossary import term_pattern
from sgcl.translate.sentences import SLOT, Sentence, filled

# Models spell out smaller ones.
_FIRST_NUMBER = 11
_FORCED_CONFIDENCE = 0.7


class Attempt(NamedTuple):
    """For each span, what the model reads and what it should write."""

    reads: list[str]
    writes: list[str]


class _Failure(NamedTuple):
    harm: int
    """The lost spans that have left no place for themselves."""
    draft: restoring.Draft
    score: float
    flags: list[str]


def attempts_at(sentence: Sentence, as_given: Attempt, marks: str) -> list[Attempt]:
    """The best comes first. `as_given` has each span as it stood, and each term's translation as the glossary has it.

    A model that has learnt `marks` gets those. Any other gets the spans as they are, and then numbers in their place,
    which most models copy. Terms come as words first, so that the rest of the sentence can agree with them. Last the
    markup is hidden, to be put back by force into a translation that it has not disturbed.
    """
    if not (spans := sentence.spans):
        return [Attempt([], [])]
    verbatim = [span.text for span in spans]
    stand_ins = [*marks, *map(str, range(_FIRST_NUMBER, _FIRST_NUMBER + len(spans)))][: len(spans)]
    first = stand_ins if marks else verbatim

    def mixed(kinds: tuple[str, ...], for_these: list[str], for_others: list[str]) -> list[str]:
        choices = zip(spans, for_these, for_others, strict=True)
        return [one if span.kind in kinds else other for span, one, other in choices]

    attempts = [Attempt(mixed(("term",), as_given.reads, first), mixed(("term",), as_given.writes, first))]
    attempts += [Attempt(*[mixed(("term",), stand_ins, others)] * 2) for others in (first, verbatim)]
    attempts += [Attempt(mixed(("tag", "link", "emoji"), [""] * len(spans), stand_ins), stand_ins)]
    return [attempt for place, attempt in enumerate(attempts) if attempt not in attempts[:place]]


class Task:
    """It is open while it has `attempts`. Then `text`, `confidence` and `flags` hold its result."""

    def __init__(
        self,
        sentence: Sentence,
        attempts: list[Attempt],
        case: Case,
        rules: LanguageRules,
        patterns: Sequence[regex.Pattern],
        tag: str | None,
    ) -> None:
        self.sentence, self.attempts, self.tag = sentence, attempts, tag
        self._case, self._rules, self._patterns = case, rules, patterns
        self._failures: list[_Failure] = []
        # The last resort.
        self.text, self.confidence, self.flags, self.subwords = sentence.text, 0.0, [FORCED], 0

    def source(self) -> str:
        """That of the next attempt. A number that stands for another span is set apart from its neighbours."""
        pieces, texts = self.sentence.template.split(SLOT), list(self.attempts[0].reads)
        for number, span in enumerate(self.sentence.spans):
            if texts[number].isdecimal() and span.kind != "number":
                before, after = pieces[number][-1:] or "0", pieces[number + 1][:1] or "0"
                texts[number] = " " * before.isalnum() + texts[number] + " " * after.isalnum()
        return filled(self.sentence.template.replace("\n", " "), texts)

    def take(self, source: list[str], candidates: Iterable[tuple[str, list[str], float]]) -> None:
        """The model's answer to `source`: the text, subwords and mean log-probability of each candidate."""
        (reads, writes), spans, self.subwords = self.attempts.pop(0), self.sentence.spans, len(source)
        terms = [text for span, text in zip(spans, writes, strict=True) if span.kind == "term"]
        has_numbers = any(text.isdecimal() and text != span.text for span, text in zip(spans, writes, strict=True))
        for text, subwords, score in candidates:
            draft = restoring.draft_of(text, writes, [*self._patterns, *map(term_pattern, terms)])
            lost, flags = restoring.lost_spans(draft, self.sentence), flags_of(source, subwords)
            # A number may be new, as `9月` is for `September`, unless it is the echo of a stand-in.
            has_echo = has_numbers and any(span.kind == "number" for span in draft.made_up)
            if not (lost or has_echo) and restoring.is_in_order(
                [number for number in draft.order if number is not None], spans
            ):
                # The model may have given a number its language's separators, or a term a capital.
                texts = [
                    written.text if number is None or writes[number] == spans[number].text else spans[number].text
                    for number, written in zip(draft.order, draft.written, strict=True)
                ]
                if self._accept(draft.template, draft.order, texts, math.exp(score), flags):
                    return
            harm = lost - reads.count("") - restoring.damaged_copies(draft, spans)
            self._failures.append(_Failure(harm, draft, score, flags))
        for _, draft, score, flags in () if self.attempts else sorted(self._failures, key=lambda one: one.harm):
            template, order = restoring.forced(draft, self.sentence)
            texts = [spans[number].text for number in order]
            if self._accept(template, order, texts, _FORCED_CONFIDENCE * math.exp(score), [*flags, FORCED]):
                return

    def text_under(self, source: list[str], candidate: tuple[str, list[str], float]) -> str | None:
        """What `take` would make of this candidate, unless it would pass it over. The task stays as it is."""
        trial = copy.copy(self)
        # With an attempt to spare, nothing is forced.
        trial.attempts, trial._failures = self.attempts[:1] * 2, []
        trial.take(source, [candidate])
        return None if trial.attempts else trial.text

    def _accept(
        self, template: str, order: Sequence[int | None], texts: list[str], confidence: float, flags: list[str]
    ) -> bool:
        template = restoring.rewrapped(restoring.respaced(template, order, self.sentence), self.sentence)
        template = cased(template, self._case, self._rules)
        text, has_words = filled(template, texts), None in order or any(map(str.isalpha, template))
        if not (has_words and restoring.keeps_spans(self.sentence.text, text, self._patterns)):
            return False
        self.text, self.confidence, self.flags, self.attempts = text, confidence, flags, []
        return True
