"""How a line would read with each other candidate of one of its sentences. MERT tunes on these."""

from collections.abc import Sequence
from typing import NamedTuple

import regex

from sgcl.translate.attempts import Task
from sgcl.translate.lines import LineTranslator, Search, Translation
from sgcl.translate.sentences import Sentence
from sgcl.translate.text_files import TextFiles


class Alternatives(NamedTuple):
    source: str
    """The sentence as the model read it."""
    lines: dict[str, str]
    """By the subwords of each candidate that keeps the sentence's spans, the best first: the line's translation."""


def alternatives_of(
    lines: list[str], tags: list[str | None], text: TextFiles, search: Search
) -> list[tuple[str, list[Alternatives]]]:
    """Each line's translation, and the alternatives of those of its sentences that have any."""
    translator = _Recorder(text, search)
    translations = [one.text for one in translator.translate(lines, tags)]

    def within(line: str, task: Task) -> Alternatives:
        source, texts = translator.offers[task]
        return Alternatives(source, {subwords: line.replace(task.text, own, 1) for subwords, own in texts.items()})

    return [
        (line, [within(line, task) for task in tasks if translator.offers[task][1]])
        for line, tasks in zip(translations, translator.tasks, strict=True)
    ]


class _Recorder(LineTranslator):
    def __init__(self, text: TextFiles, search: Search) -> None:
        super().__init__(text, search)
        self.tasks: list[list[Task]] = []
        self.offers: dict[Task, tuple[str, dict[str, str]]] = {}

    def _hand_over(self, task: Task, source: str, found: Sequence[tuple[str, float]]) -> None:
        texts = {one: task.text_under(source.split(), (self._decode(one), one.split(), score)) for one, score in found}
        self.offers[task] = source, {subwords: text for subwords, text in texts.items() if text}
        super()._hand_over(task, source, found)

    def _joined(self, parts: list[Task | Sentence], patterns: Sequence[regex.Pattern]) -> Translation:
        self.tasks.append([part for part in parts if isinstance(part, Task)])
        return super()._joined(parts, patterns)
