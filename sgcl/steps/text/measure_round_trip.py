"""Measure what tokenizing and joining alone cost on the validation set, before any training."""

import logging
from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.round_trip import round_trip
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(corpus: Path, language: str, text: Text, output: Path) -> None:
    found = round_trip([pair.target for pair in read_pairs(corpus)], language, text)
    row = {"language": language, "bleu": round(found.bleu, 2), "exact": round(found.exact, 4)}
    write_table(output, list(row), [row])
    if found.warning:
        log.warning(found.warning)
