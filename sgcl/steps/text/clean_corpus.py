"""Tokenize the training pairs, and drop those that break a cleaning rule."""

from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning import Cleaner, require_pairs
from sgcl.corpus.pairs import count_rows, read_pairs, read_rows
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.progress import tracked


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
    cleaner = Cleaner(
        (source, target),
        text,
        cleaning,
        held_out=[pair for path in held_out for pair in read_pairs(path)],
        protected=[pair for path in protected for pair in read_pairs(path)],
    )
    read = count_rows(corpus)
    write_lines(output, cleaner.clean(tracked(read_rows(corpus), "pairs", read), threads))
    require_pairs(read, cleaner.drops)
    write_json(counts, {"read": read, "drops": cleaner.drops})
