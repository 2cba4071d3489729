"""Translate texts sentence by sentence, so that their layout, case and protected spans survive with any model."""

import math
import unicodedata
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple

import regex

from sgcl.corpus.marks import MARKS
from sgcl.corpus.subwords.tags import tagged
from sgcl.corpus.tokenization.markers import has_cjk
from sgcl.corpus.tokenization.text_revisions import language_rules
from sgcl.languages import primary_code
from sgcl.spans import find_spans
from sgcl.translate import flags
from sgcl.translate.casing import Case, capitalised, cased, plainly_cased
from sgcl.translate.glossary import Glossary, term_pattern
from sgcl.translate.restoring import (
    Draft,
    damaged_copies,
    draft_of,
    forced,
    is_in_order,
    keeps_spans,
    lost_spans,
    respaced,
)
from sgcl.translate.sentences import SLOT, Sentence, filled, split_sentences
from sgcl.translate.text_files import TextFiles

# From sources, as subwords and as raw text, to the candidates of each, the best first: its subwords, and their mean
# log-probability.
Search = Callable[[list[str], list[str]], Sequence[Sequence[tuple[str, float]]]]
# These count as spans too: a stray one could join a span's markup, be taken for a slot, or make XML invalid.
_SIGNS = regex.compile(rf"[{MARKS}\0-\x08\x0e-\x1b`{{}}<>&]")
_TIMES_A_MARK_WAS_SEEN = 30
# Models spell out smaller ones.
_FIRST_NUMBER = 11
_FORCED_CONFIDENCE = 0.7
BATCH_LINES, BATCH_CHARACTERS = 2_000, 400_000


@dataclass(frozen=True)
class Translation:
    text: str
    confidence: float
    """From 0 to 1. Higher is better."""
    flags: list[str] = field(default_factory=list)


class _Attempt(NamedTuple):
    """A sentence as the model is asked it. For each span it has what the model reads, and what it should write."""

    reads: list[str]
    writes: list[str]


@dataclass
class _Task:
    """The work on one sentence."""

    sentence: Sentence
    case: Case
    tag: str | None
    attempts: list[_Attempt]
    patterns: Sequence[regex.Pattern]
    texts: list[str]
    """What must come out for each span."""
    failures: list[tuple[int, Draft, float, list[str]]] = field(default_factory=list)
    subwords: int = 0
    result: Translation | None = None


class LineTranslator:
    def __init__(self, text: TextFiles, search: Search) -> None:
        self._text, self._search = text, search
        self._encode, self._decode = text.encoder(), text.form.decoder()
        self._rules = [language_rules(language) for language in (text.form.source, text.form.target)]

    def translate(
        self,
        lines: Sequence[str],
        tags: Sequence[str | None],
        glossary: Glossary | None = None,
        patterns: Sequence[regex.Pattern] = (),
    ) -> list[Translation]:
        """`tags` has each line's domain. A line may hold line breaks."""
        patterns = [_SIGNS, *patterns]
        parts = [list(self._parts(*line, glossary, patterns)) for line in zip(lines, tags, strict=True)]
        waiting = [task for line in parts for task in line if isinstance(task, _Task)]
        while waiting:
            self._attempt(waiting)
            waiting = [task for task in waiting if not task.result]
        return [self._joined(line, patterns) for line in parts]

    def _parts(
        self, line: str, tag: str | None, glossary: Glossary | None, patterns: Sequence[regex.Pattern]
    ) -> Iterator[_Task | Sentence]:
        spans = find_spans(line, patterns)
        spans = glossary.with_terms(line, spans) if glossary else spans
        for part in split_sentences(line, spans, primary_code(self._text.form.source)):
            originals = [line[span.start : span.end] for span in part.spans]
            template, case = plainly_cased(part.template, self._rules[0], self._cost)
            # A term takes the case of its sentence, or of its own letters where it stands alone.
            is_capitals = case == "capitals" or (not part.has_words and filled(template, originals).isupper())
            texts = [span.text for span in part.spans]
            for number, span in enumerate(part.spans):
                if span.kind == "term" and is_capitals and span.text.islower():
                    texts[number] = cased(span.text, "capitals", self._rules[1])
                elif span.kind == "term" and template.startswith(SLOT) and not number and originals[0][0].isupper():
                    texts[0] = capitalised(span.text, self._rules[1]) if span.text.islower() else span.text
            if not part.has_words:
                yield Sentence(template, [one._replace(text=text) for one, text in zip(part.spans, texts, strict=True)])
                continue
            sentence = Sentence(unicodedata.normalize("NFC", template), part.spans)
            yield _Task(sentence, case, tag, self._attempts(sentence, originals, case), patterns, texts)

    def _attempts(self, sentence: Sentence, originals: list[str], case: Case) -> list[_Attempt]:
        """The ways to show the spans to the model, the best first.

        A model that has learnt marks gets those. Any other gets the spans as they are, and then numbers in their
        place, which most models copy. A glossary's terms come as words first, so that the rest can agree with them.
        Last the markup is hidden, to be put back by force into a translation that it has not disturbed.
        """
        spans, verbatim = sentence.spans, [span.text for span in sentence.spans]
        if not spans:
            return [_Attempt([], [])]
        stand_ins = [*self._marks, *map(str, range(_FIRST_NUMBER, _FIRST_NUMBER + len(spans)))][: len(spans)]
        first = stand_ins if self._marks else verbatim
        words = [word if case == "plain" else self._rules[0].lower(word) for word in originals]

        def mixed(kinds: tuple[str, ...], for_these: list[str], for_others: list[str]) -> list[str]:
            choices = zip(spans, for_these, for_others, strict=True)
            return [one if span.kind in kinds else other for span, one, other in choices]

        attempts = [_Attempt(mixed(("term",), words, first), mixed(("term",), verbatim, first))]
        attempts += [_Attempt(*[mixed(("term",), stand_ins, others)] * 2) for others in (first, verbatim)]
        attempts += [_Attempt(mixed(("tag", "link", "emoji"), [""] * len(spans), stand_ins), stand_ins)]
        return [attempt for place, attempt in enumerate(attempts) if attempt not in attempts[:place]]

    def _attempt(self, tasks: list[_Task]) -> None:
        attempts = [task.attempts.pop(0) for task in tasks]
        raw = [_shown(task.sentence, attempt.reads) for task, attempt in zip(tasks, attempts, strict=True)]
        sources = [tagged(self._encode(text), task.tag) for task, text in zip(tasks, raw, strict=True)]
        distinct = dict(zip(sources, raw, strict=True))
        found = dict(zip(distinct, self._search([*distinct], [*distinct.values()]), strict=True))
        for task, attempt, source in zip(tasks, attempts, sources, strict=True):
            task.subwords = len(subwords := source.split())
            task.result = self._best(task, attempt, subwords, found[source])
            if not (task.result or task.attempts):
                task.result = self._by_force(task)

    def _best(
        self, task: _Task, attempt: _Attempt, source: list[str], candidates: Sequence[tuple[str, float]]
    ) -> Translation | None:
        """The first candidate that keeps all spans."""
        spans = task.sentence.spans
        terms = [
            span.text
            for span, text in zip(spans, attempt.writes, strict=True)
            if span.kind == "term" and text == span.text
        ]
        for subwords, score in candidates:
            signs = flags.flags_of(source, subwords.split())
            draft = draft_of(self._decode(subwords), attempt.writes, [*task.patterns, *map(term_pattern, terms)])
            missing = lost_spans(draft, task.sentence)
            if not missing and is_in_order([number for number in draft.order if number is not None], spans):
                # The model may have given a number its language's separators, or a term a capital.
                texts = [
                    written.text
                    if number is None or attempt.writes[number] == task.texts[number]
                    else task.texts[number]
                    for number, written in zip(draft.order, draft.written, strict=True)
                ]
                if text := self._checked(task, draft.template, draft.order, texts):
                    return Translation(text, math.exp(score), signs)
            harm = missing - attempt.reads.count("") - damaged_copies(draft, spans)
            task.failures.append((harm, draft, score, signs))
        return None

    def _by_force(self, task: _Task) -> Translation:
        for _, draft, score, signs in sorted(task.failures, key=lambda failure: failure[0]):
            template, order = forced(draft, task.sentence)
            if text := self._checked(task, template, order, [task.texts[number] for number in order]):
                return Translation(text, _FORCED_CONFIDENCE * math.exp(score), [*signs, flags.FORCED])
        return Translation(_untranslated(task), 0, [flags.FORCED])

    def _checked(self, task: _Task, template: str, order: Sequence[int | None], texts: list[str]) -> str | None:
        template = (
            respaced(template, order, task.sentence) if order or task.sentence.template.endswith("::") else template
        )
        text = filled(cased(template, task.case, self._rules[1]), texts)
        return text if keeps_spans(_untranslated(task), text, task.patterns) else None

    def _joined(self, parts: list[_Task | Sentence], patterns: Sequence[regex.Pattern]) -> Translation:
        tasks, text = [part for part in parts if isinstance(part, _Task)], ""
        results = [task.result for task in tasks if task.result]
        source = "".join(map(_untranslated, parts))
        for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            own = part.result.text if isinstance(part, _Task) and part.result else _untranslated(part)
            # Chinese and Japanese have no space between sentences, and other languages need one.
            if isinstance(before, _Task) and isinstance(part, _Task) and not has_cjk(text[-1]):
                own = f" {own}"
            elif isinstance(before, _Task) and isinstance(after, _Task) and own == " " and text[-1] in "。！？":
                own = ""
            text += own
        if len(parts) > 1 and not keeps_spans(source, text, patterns):
            return Translation(source, 0, [flags.FORCED])
        signs = [flag for result in results for flag in result.flags]
        if tasks and flags.is_foreign(" ".join(task.sentence.template for task in tasks), self._text.form.source):
            signs.append(flags.OTHER_LANGUAGE)
        # The mean over the characters, of which a span's are sure. In a short line, one wrong word spoils more.
        doubt = sum(
            len(task.sentence.template) * (1 - one.confidence) for task, one in zip(tasks, results, strict=True)
        )
        shortness = 1 + 5 / math.sqrt(max(1, sum(task.subwords for task in tasks)))
        return Translation(
            text, round((1 - doubt / max(1, len(source.strip()))) ** shortness, 4), [*dict.fromkeys(signs)]
        )

    @cached_property
    def _marks(self) -> str:
        """The marks that the model has met often enough to copy them."""
        seen = dict.fromkeys(MARKS, 0)
        for subword, times in self._text.dictionary("source").items():
            for mark in seen.keys() & set(subword):
                seen[mark] += times
        return "".join(mark for mark, times in seen.items() if times >= _TIMES_A_MARK_WAS_SEEN)

    def _cost(self, word: str) -> float:
        """About the negative log-probability of the word's subwords, by how often the model has met each."""
        counts = self._text.dictionary("source")
        return sum(15 - math.log1p(counts.get(subword, 0)) for subword in self._encode(word).split())


class BareTranslator(LineTranslator):
    """The model's own output for whole lines, as `evaluation.bare` scores it."""

    def translate(self, lines: Sequence[str], tags: Sequence[str | None], *_: Any, **__: Any) -> list[Translation]:
        found = self._search([*map(tagged, map(self._encode, lines), tags)], [*lines])
        return [Translation(self._decode(subwords), round(math.exp(score), 4)) for (subwords, score), *_ in found]


def in_batches(lines: Iterable[str]) -> Iterator[list[str]]:
    """Large enough to sort by length, and small enough to show progress."""
    batch: list[str] = []
    characters = 0
    for line in lines:
        batch.append(line)
        characters += len(line)
        if len(batch) == BATCH_LINES or characters >= BATCH_CHARACTERS:
            yield batch
            batch, characters = [], 0
    if batch:
        yield batch


def _untranslated(part: _Task | Sentence) -> str:
    if isinstance(part, _Task):
        return filled(part.sentence.template, part.texts)
    return filled(part.template, [span.text for span in part.spans])


def _shown(sentence: Sentence, stand_ins: list[str]) -> str:
    """A number that stands for another span is set apart from its neighbours."""
    pieces, texts = sentence.template.split(SLOT), list(stand_ins)
    for number, (span, text) in enumerate(zip(sentence.spans, stand_ins, strict=True)):
        if text.isascii() and text.isdigit() and span.kind != "number":
            before, after = pieces[number][-1:], pieces[number + 1][:1]
            texts[number] = " " * (before.isalnum() or not before) + text + " " * (after.isalnum() or not after)
    return filled(sentence.template, texts)
