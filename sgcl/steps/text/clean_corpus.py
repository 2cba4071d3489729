"""Tokenize the training pairs, and drop those that break a cleaning rule."""

import logging
import random
from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning import Cleaner, require_pairs
from sgcl.corpus.cleaning_warnings import kept_fault_warnings, large_drop_warnings
from sgcl.corpus.pairs import Pair, count_rows, parse_pair, read_pairs, read_rows
from sgcl.corpus.prepared_text import segmented_chinese_warning
from sgcl.languages import is_chinese
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.progress import tracked
from sgcl.scripts import SAMPLE_LINES

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    held_out: list[Path],
    protected: list[Path],
    languages: list[str],
    text: Text,
    cleaning: Cleaning,
    threads: int,
    output: Path,
    counts: Path,
) -> None:
    source, target = languages
    read = count_rows(corpus)
    sample = _sample(corpus, read)
    cleaner = Cleaner(
        (source, target),
        text,
        cleaning,
        held_out=[pair for path in held_out for pair in read_pairs(path)],
        protected=[pair for path in protected for pair in read_pairs(path)],
        sample=sample,
    )
    for warning in kept_fault_warnings(sample, cleaning):
        log.warning(warning)
    for side, language in zip(("source", "target"), languages, strict=True):
        sentences = [(pair.line, getattr(pair, side)) for pair in sample]
        expects_raw_chinese = is_chinese(language) and text.tokenize and not text.remove_chinese_spaces
        if expects_raw_chinese and (segmented := segmented_chinese_warning(sentences)):
            log.warning(segmented)
    write_lines(output, cleaner.clean(tracked(read_rows(corpus), "pairs", read), threads))
    for warning in large_drop_warnings(read, cleaner.drops, cleaner.examples):
        log.warning(warning)
    require_pairs(read, cleaner.drops)
    write_json(counts, {"read": read, "drops": cleaner.drops})


def _sample(corpus: Path, rows: int) -> list[Pair]:
    """From all over the corpus, which may be made of different parts, and the same in every run."""
    rng = random.Random(1)
    # Of the generator's methods, only `random` is promised to give the same numbers in every version of Python.
    wanted = {int(rng.random() * rows) for _ in range(SAMPLE_LINES)} if rows > SAMPLE_LINES else range(rows)
    return [parse_pair(row) for index, row in enumerate(read_rows(corpus)) if index in wanted]
