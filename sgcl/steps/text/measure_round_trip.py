"""Measure what tokenizing and joining alone cost on the validation set, before any training."""

import logging
from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.round_trip import round_trip_bleu, round_trip_warning
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(corpus: Path, language: str, text: Text, output: Path) -> None:
    references = [pair.target for pair in read_pairs(corpus)]
    row = {"language": language, "bleu": round(round_trip_bleu(references, language, text), 2)}
    write_table(output, list(row), [row])
    if warning := round_trip_warning(references, language, text):
        log.warning(warning)
