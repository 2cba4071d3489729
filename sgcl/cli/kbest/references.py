"""The files of `--ref`. An empty line at their end counts as a reference only if the lists have a sentence for it."""

import logging
from pathlib import Path

from sgcl.corpus.reading.scored_lines import read_test_set
from sgcl.errors import UserError

log = logging.getLogger(__name__)


class ReferenceFiles:
    def __init__(self, paths: list[Path], encoding: str) -> None:
        self._lines = [(path, read_test_set(path, encoding)) for path in paths]
        last_texts = [max((n for n, line in enumerate(lines, 1) if line), default=0) for _, lines in self._lines]
        shortest, lines = min(self._lines, key=lambda file: len(file[1]))
        if not lines:
            raise UserError(f"{shortest} is empty")
        if len(lines) < (least := max(last_texts)):
            raise UserError(f"{shortest} has {len(lines):,} lines, but {paths[last_texts.index(least)]} has {least:,}")
        self.sentence_counts = range(least, len(lines) + 1)
        """The numbers of sentences that fit these files."""

    def first(self, count: int) -> list[tuple[str, ...]]:
        for path, lines in self._lines:
            if "" in lines[:count]:
                log.warning(f"{path}, line {lines.index('') + 1}: an empty line counts as a sentence's reference")
        return list(zip(*(lines[:count] for _, lines in self._lines), strict=True))
