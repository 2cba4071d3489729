"""Read the corpora of one set into one `.pairs` file. Line numbers run on from one corpus to the next."""

import logging
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Sequence
from functools import partial
from pathlib import Path

import numpy as np

from sgcl.config.data import Sources
from sgcl.corpus.cleaning.misalignment import find_slips
from sgcl.corpus.origins import Part, place_of
from sgcl.corpus.pairs import format_pair, plain_spaced
from sgcl.corpus.prepared_text import preparation_warnings
from sgcl.corpus.reading.entries import SKIP_REASONS
from sgcl.corpus.sources import pairs_of
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)
# The sample has this many pairs from the start, and then one in this many.
_SAMPLE_EVERY = 1000


def main(sources: Sources, output: Path, origins: Path, tokenized: bool = False) -> None:
    """`tokenized` says that the experiment expects tokenized text. It only spares a warning."""
    rows = []
    lines_before = 0
    with text_output(output) as file:
        for corpus in sources.corpora:
            lines, source_lengths, target_lengths = array("I"), array("I"), array("I")
            sample, parts = [], list[Part]()
            for pair in tracked(pairs_of(corpus, sources, parts), "pairs", None):
                pair = pair.rewritten(plain_spaced)
                if len(lines) < _SAMPLE_EVERY or not len(lines) % _SAMPLE_EVERY:
                    sample.append(pair)
                lines.append(pair.line)
                source_lengths.append(len(pair.source))
                target_lengths.append(len(pair.target))
                file.write(format_pair(pair._replace(line=pair.line + lines_before) if lines_before else pair) + "\n")
            name, parts = corpus.origin, parts or [Part(corpus.origin, 0)]
            skipped = sum((part.skipped for part in parts), Counter[str]())
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
            if not any(source_lengths) or not any(target_lengths):
                raise UserError(f"{name}: holds no sentence pairs" + f". Entries left out: {left_out}." * bool(skipped))
            if skipped:
                log.warning(f"{name}: read {len(lines):,} pairs. Entries left out: {left_out}.")
            name_line = partial(_name_line, parts)
            for warning in preparation_warnings(sample, tokenized, name_line):
                log.warning(warning)
            if slips := find_slips(np.column_stack([source_lengths, target_lengths])):
                log.warning(
                    f"{name_line(lines[slips[0].first])}: the sides seem out of step. Judging by their lengths, "
                    f"each translation there stands {abs(slips[0].offset)} line(s) "
                    f"{'below' if slips[0].offset > 0 else 'above'} its source; about "
                    f"{sum(slip.last + 1 - slip.first for slip in slips):,} pairs are affected."
                )
            rows += _origin_rows(name, parts, lines, lines_before)
            lines_before += lines[-1]
    write_table(origins, list(rows[0]), rows)


def _name_line(parts: list[Part], line: int) -> str:
    return str(place_of(line, parts))


def _origin_rows(corpus: str, parts: list[Part], lines: Sequence[int], lines_before: int) -> list[dict[str, object]]:
    starts = [*(bisect_right(lines, part.lines_before) for part in parts), len(lines)]
    return [
        {
            "corpus": corpus,
            "part": number,
            "file": part.file,
            "counted_in": part.counted_in,
            "lines_before": lines_before + part.lines_before,
            "pairs": starts[number] - starts[number - 1],
            **{reason: part.skipped[reason] for reason in SKIP_REASONS},
        }
        for number, part in enumerate(parts, 1)
    ]
