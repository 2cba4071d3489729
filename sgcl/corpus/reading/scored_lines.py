"""Translations and references for a command to score. Scoring holds their n-grams in memory, so they have limits."""

from collections.abc import Iterator
from pathlib import Path

from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError

MAX_SENTENCE_CHARACTERS = 100_000
MAX_SET_LINES = 100_000
MAX_SET_CHARACTERS = 50_000_000


def read_sentences(path: Path, encoding: str) -> Iterator[str]:
    for number, line in enumerate(read_lines(path, encoding), 1):
        if len(line) > MAX_SENTENCE_CHARACTERS:
            limit = f"{MAX_SENTENCE_CHARACTERS:,} characters"
            raise UserError(f"{path}, line {number}: the line is longer than the limit of {limit} for scoring.")
        yield line


def read_test_set(path: Path, encoding: str) -> list[str]:
    lines, characters = [], 0
    for number, line in enumerate(read_sentences(path, encoding), 1):
        characters += len(line)
        if number > MAX_SET_LINES or characters > MAX_SET_CHARACTERS:
            limit = f"{MAX_SET_LINES:,} lines or {MAX_SET_CHARACTERS:,} characters"
            raise UserError(f"{path}, line {number}: the file is longer than the limit of {limit} for a test set.")
        lines.append(line)
    return lines
