"""Tokenize the training pairs, and drop those that break a cleaning rule."""

import logging
from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.rules import Cleaner, require_pairs, sample_of
from sgcl.corpus.cleaning.warnings import kept_fault_warnings, large_drop_warnings, refuse_large_leak
from sgcl.corpus.origins import line_namer
from sgcl.corpus.pairs import count_rows, pairs_in, read_rows
from sgcl.corpus.prepared_text import segmented_chinese_warning
from sgcl.languages import is_chinese
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.progress import tracked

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
    read_from: Path | None = None,
) -> None:
    source, target = languages
    read, name_line = count_rows(corpus), line_namer(read_from)
    sample = sample_of(corpus, read)
    cleaner = Cleaner((source, target), text, cleaning, pairs_in(held_out), pairs_in(protected), sample)
    for warning in kept_fault_warnings(sample, cleaning, name_line):
        log.warning(warning)
    for side, language in zip(("source", "target"), languages, strict=True):
        sentences = [(pair.line, getattr(pair, side)) for pair in sample]
        expects_raw_chinese = is_chinese(language) and text.tokenize and not text.remove_chinese_spaces
        if expects_raw_chinese and (segmented := segmented_chinese_warning(sentences, name_line)):
            log.warning(segmented)
    write_lines(output, cleaner.clean(tracked(read_rows(corpus), "pairs", read), threads))
    refuse_large_leak(read, cleaner.drops["overlap"], cleaner.examples["overlap"], cleaning, name_line)
    for warning in large_drop_warnings(read, cleaner.drops, cleaner.examples, name_line):
        log.warning(warning)
    require_pairs(read, cleaner.drops)
    write_json(counts, {"read": read, "drops": cleaner.drops})
