"""Translate texts sentence by sentence, so that their layout, case and protected spans survive with any model."""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import regex

from sgcl.corpus.marks import MARKS
from sgcl.corpus.pairs import composed
from sgcl.corpus.subwords.tags import tagged
from sgcl.corpus.tokenization.markers import has_cjk
from sgcl.corpus.tokenization.text_revisions import LanguageRules, language_rules
from sgcl.languages import primary_code
from sgcl.spans import Span, find_spans
from sgcl.translate.access_keys import without_access_key
from sgcl.translate.attempts import Attempt, Task, attempts_at
from sgcl.translate.casing import capitalised, cased, plainly_cased
from sgcl.translate.flags import FORCED, OTHER_LANGUAGE, is_foreign
from sgcl.translate.glossary import Glossary
from sgcl.translate.restoring import keeps_spans
from sgcl.translate.sentences import ICU_HEAD, ICU_SYNTAX, SLOT, Sentence, split_sentences
from sgcl.translate.text_files import TextFiles

# From sources, as subwords and as raw text, to the candidates of each, the best first: its subwords, and their mean
# log-probability.
Search = Callable[[list[str], list[str]], Sequence[Sequence[tuple[str, float]]]]
# These count as spans too: a stray one could join a span's markup, be taken for a slot, or make XML invalid.
_SIGNS = regex.compile(rf"[{MARKS}\0-\x08\x0e-\x1b`{{}}<>&]")
_SYNTAX = [
    r"(?<![^\s(\['\"])-(?:-[a-z][a-z0-9-]*|[A-Za-z])(?![\w-])",  # Options.
    r"(?a:\b(?:__)?[A-Za-z][A-Za-z0-9]*_\w*[A-Za-z0-9]_*|\b__[a-z]+__\b)",  # Names in a program.
    r"\$[1-9](?![.,]?\d)|%<\w+>[a-z]|\\[nt]|\([&_]\w\)",  # Placeholders, escapes, and access keys in brackets.
    r"^ *\.\. (?:attention|caution|danger|error|hint|important|note|seealso|tip|warning)::",  # Prose follows these.
    r"^ *(?:\.\. (?:[\w:-]+::|_[^:]+:)|\[[^\]]+\]: +<?(?:\w+:/|[./#])).*",  # reST's directives, and links' targets.
]
_KEPT = [_SIGNS, regex.compile("|".join(_SYNTAX))]
_TIMES_A_MARK_WAS_SEEN = 30
BATCH_LINES, BATCH_CHARACTERS = 2_000, 400_000


@dataclass(frozen=True)
class Translation:
    text: str
    confidence: float
    """From 0 to 1. Higher is better."""
    flags: list[str] = field(default_factory=list)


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
        labels = [without_access_key(line, patterns) for line in lines]
        kept = [[*_KEPT, *patterns, *[ICU_SYNTAX] * bool(ICU_HEAD.search(line))] for line in lines]
        parts = [
            list(self._parts(line, tag, glossary, own)) for (line, _), tag, own in zip(labels, tags, kept, strict=True)
        ]
        tasks = [part for line in parts for part in line if isinstance(part, Task)]
        while tasks := [task for task in tasks if task.attempts]:
            self._attempt(tasks)
        return [
            replace(result, text=key.put_into(result.text, patterns)) if key else result
            for result, (_, key) in zip(map(self._joined, parts, kept), labels, strict=True)
        ]

    def _parts(
        self, line: str, tag: str | None, glossary: Glossary | None, patterns: Sequence[regex.Pattern]
    ) -> Iterator[Task | Sentence]:
        spans, (source_rules, target_rules) = find_spans(line, patterns), self._rules
        spans = glossary.with_terms(line, spans) if glossary else spans
        for part in split_sentences(line, spans, primary_code(self._text.form.source)):
            originals = [line[span.start : span.end] for span in part.spans]
            template, case = plainly_cased(part.template, source_rules, self._cost)
            sentence = Sentence(template, _with_cased_terms(part, originals, target_rules))
            if not sentence.has_words:
                yield sentence
                continue
            words = originals if case == "plain" else list(map(source_rules.lower, originals))
            attempts = attempts_at(sentence, Attempt(words, [span.text for span in part.spans]), self._marks)
            yield Task(sentence, attempts, case, target_rules, patterns, tag)

    def _attempt(self, tasks: list[Task]) -> None:
        raw = [task.source() for task in tasks]
        sources = [tagged(self._encode(composed(text)), task.tag) for task, text in zip(tasks, raw, strict=True)]
        distinct = dict(zip(sources, raw, strict=True))
        found = dict(zip(distinct, self._search([*distinct], [*distinct.values()]), strict=True))
        for task, source in zip(tasks, sources, strict=True):
            self._hand_over(task, source, found[source])

    def _hand_over(self, task: Task, source: str, found: Sequence[tuple[str, float]]) -> None:
        task.take(source.split(), ((self._decode(one), one.split(), score) for one, score in found))

    def _joined(self, parts: list[Task | Sentence], patterns: Sequence[regex.Pattern]) -> Translation:
        tasks, text = [part for part in parts if isinstance(part, Task)], ""
        source = "".join((part.sentence if isinstance(part, Task) else part).text for part in parts)
        for before, part, after in zip([None, *parts], parts, [*parts[1:], None], strict=False):
            # Chinese and Japanese have no space between sentences, and other languages need one.
            if isinstance(before, Task) and isinstance(part, Task) and not has_cjk(text[-1]):
                text += " "
            elif isinstance(before, Task) and isinstance(after, Task) and part.text == " " and text[-1] in "。！？":
                continue
            text += part.text
        if len(parts) > 1 and not keeps_spans(source, text, patterns):
            return Translation(source, 0.0, [FORCED])
        flags = [flag for task in tasks for flag in task.flags]
        if tasks and is_foreign(" ".join(task.sentence.template for task in tasks), self._text.form.source):
            flags.append(OTHER_LANGUAGE)
        # The mean over the characters, of which a span's are sure. In a short line, one wrong word spoils more.
        doubt = sum(len(task.sentence.template) * (1 - task.confidence) for task in tasks) / max(1, len(source.strip()))
        shortness = 1 + 5 / math.sqrt(max(1, sum(task.subwords for task in tasks)))
        confidence = max(0.0, 1 - doubt) ** shortness if all(task.confidence for task in tasks) else 0.0
        return Translation(text, round(confidence, 4), [*dict.fromkeys(flags)])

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


def _with_cased_terms(sentence: Sentence, originals: list[str], rules: LanguageRules) -> list[Span]:
    """A term in lower case takes the capitals of its sentence, and the capital with which that begins."""
    spans = list(sentence.spans)
    for number, span in enumerate(spans):
        if span.kind != "term" or not span.text.islower():
            continue
        if (sentence.template if sentence.has_words else originals[number]).isupper():
            spans[number] = span._replace(text=cased(span.text, "capitals", rules))
        elif not number and sentence.template.startswith(SLOT) and originals[0][0].isupper():
            spans[0] = span._replace(text=capitalised(span.text, rules))
    return spans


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
