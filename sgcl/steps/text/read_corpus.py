"""Read the corpora of one set into one `.pairs` file. Line numbers run on from one corpus to the next."""

import logging
from array import array
from collections import Counter
from pathlib import Path

import numpy as np

from sgcl.config.data import Sources
from sgcl.corpus.cleaning.misalignment import find_slips
from sgcl.corpus.pairs import format_pair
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
    parts = []
    lines_before = 0
    with text_output(output) as file:
        for corpus in sources.corpora:
            lines, source_lengths, target_lengths = array("I"), array("I"), array("I")
            skipped: Counter[str] = Counter()
            sample = []
            for pair in tracked(pairs_of(corpus, sources, skipped), "pairs", None):
                if len(lines) < _SAMPLE_EVERY or not len(lines) % _SAMPLE_EVERY:
                    sample.append(pair)
                lines.append(pair.line)
                source_lengths.append(len(pair.source))
                target_lengths.append(len(pair.target))
                file.write(format_pair(pair._replace(line=pair.line + lines_before) if lines_before else pair) + "\n")
            name = corpus.origin
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
            if not any(source_lengths) or not any(target_lengths):
                raise UserError(f"{name}: holds no sentence pairs" + f". Entries left out: {left_out}." * bool(skipped))
            if skipped:
                log.warning(f"{name}: read {len(lines):,} pairs. Entries left out: {left_out}.")
            for warning in preparation_warnings(sample, tokenized):
                log.warning(f"{name}, {warning}")
            if slips := find_slips(np.column_stack([source_lengths, target_lengths])):
                log.warning(
                    f"{name}: the sides seem out of step. Judging by their lengths, near line "
                    f"{lines[slips[0].first]:,} each translation stands {abs(slips[0].offset)} line(s) "
                    f"{'below' if slips[0].offset > 0 else 'above'} its source; about "
                    f"{sum(slip.last + 1 - slip.first for slip in slips):,} pairs are affected."
                )
            counts = {reason: skipped[reason] for reason in SKIP_REASONS}
            parts.append({"corpus": name, "lines_before": lines_before, "pairs": len(lines), **counts})
            lines_before += lines[-1]
    write_table(origins, list(parts[0]), parts)
