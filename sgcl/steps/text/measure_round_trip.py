"""Measure what tokenizing and joining alone cost on the validation set, before any training."""

import logging
from collections.abc import Callable
from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer, segmenters
from sgcl.metrics.round_trip import round_trip
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    language: str,
    text: Text,
    output: Path,
    codes: list[Path] = [],  # noqa: B006
    dictionaries: list[Path] = [],  # noqa: B006
) -> None:
    """`codes` and `dictionaries` are those of a pretrained model."""

    def through_subwords() -> Callable[[str], str]:
        (_, segment), plain = segmenters(codes, text, dictionaries), plain_text_writer(language, text)
        return lambda words: plain(" ".join(segment(words)))

    references = [pair.target for pair in read_pairs(corpus)]
    found = round_trip(references, language, text, through_subwords() if codes else None)
    row = {"language": language, "bleu": round(found.bleu, 2), "exact": round(found.exact, 4)}
    write_table(output, list(row), [row])
    if found.warning:
        log.warning(found.warning)
