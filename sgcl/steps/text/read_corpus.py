"""Read the corpora of one set into one `.pairs` file. Line numbers run on from one corpus to the next."""

import logging
from array import array
from bisect import bisect_right
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import groupby
from pathlib import Path

import numpy as np

from sgcl.config.data import DOWNLOAD, Sources
from sgcl.corpus.cleaning.misalignment import Slip, find_slips
from sgcl.corpus.cleaning.swapped_sides import sides_are_swapped
from sgcl.corpus.origins import Part, place_of
from sgcl.corpus.pairs import Pair, format_pair, plain_spaced
from sgcl.corpus.prepared_text import preparation_warnings
from sgcl.corpus.reading.entries import SKIP_REASONS
from sgcl.corpus.sources import pairs_of
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import write_table
from sgcl.wording import counted

log = logging.getLogger(__name__)
# The sample has this many pairs from the start, and then one in this many. It also has the first few of each file.
_SAMPLE_EVERY, _SAMPLE_OF_FILE = 1000, 30
_SHORTEST_SLIP, _SLIPPED_SHARE_TO_STOP = 20, 0.01


def main(sources: Sources, output: Path, origins: Path, tokenized: bool = False, no_break_spaces: bool = False) -> None:
    """`tokenized` says that the experiment expects tokenized text. It only spares a warning."""
    rows = []
    lines_before = 0
    with text_output(output) as file:
        for corpus in sources.corpora:
            lines, source_lengths, target_lengths = array("I"), array("I"), array("I")
            sample, parts = [], [Part(corpus.origin, 0)]
            for pair in tracked(pairs_of(corpus, sources, parts), "pairs", None):
                pair = pair if no_break_spaces else pair.rewritten(plain_spaced)
                starts_file = len(lines) < _SAMPLE_EVERY or lines[-_SAMPLE_OF_FILE] <= parts[-1].lines_before
                if starts_file or not len(lines) % _SAMPLE_EVERY:
                    sample.append(pair)
                lines.append(pair.line)
                source_lengths.append(len(pair.source))
                target_lengths.append(len(pair.target))
                file.write(format_pair(pair._replace(line=pair.line + lines_before) if lines_before else pair) + "\n")
            name = corpus.origin
            skipped = sum((part.skipped for part in parts), Counter[str]())
            left_out = ", ".join(f"{count:,} {reason}" for reason, count in skipped.items())
            if not any(source_lengths) or not any(target_lengths):
                raise UserError(f"{name}: holds no sentence pairs" + f". Entries left out: {left_out}." * bool(skipped))
            if skipped:
                log.warning(f"{name}: read {len(lines):,} pairs. Entries left out: {left_out}.")
            name_line = partial(_name_line, parts)
            for warning in preparation_warnings(sample, tokenized, name_line):
                log.warning(warning)
            slips = find_slips(np.column_stack([source_lengths, target_lengths]))
            # The user cannot mend the lines of a published corpus.
            is_published = corpus.sacrebleu or any(place.startswith(DOWNLOAD) for place in corpus.locations)
            fault = _slip_to_stop_at(slips, lines, name_line)
            _check_languages(sample, parts, sources)
            own_rows = _origin_rows(name, parts, lines, lines_before)
            # The audit must be able to go on, so it is `report_overlap` that keeps the trainings from starting.
            own_rows[0]["out_of_step"] = "" if is_published else fault
            rows += own_rows
            lines_before += lines[-1]
    write_table(origins, list(rows[0]), rows)


def _slip_to_stop_at(slips: list[Slip], lines: Sequence[int], name_line: Callable[[int], str]) -> str:
    """It warns of any slip, and returns the warning if many pairs are affected."""
    # A short stretch may fit a far offset by chance.
    slips = [slip for slip in slips if slip.last - slip.first >= _SHORTEST_SLIP + 2 * abs(slip.offset)]
    if not (slipped := sum(slip.last + 1 - slip.first for slip in slips)):
        return ""
    longest = max(slips, key=lambda slip: slip.last - slip.first)
    direction = "below" if longest.offset > 0 else "above"
    log.warning(
        problem := f"{name_line(lines[longest.first])}: the sides seem out of step. Judging by their lengths, from "
        f"about here each translation stands {counted(abs(longest.offset), 'line')} {direction} its source. "
        f"Some {slipped:,} of {len(lines):,} pairs are affected. Put the lines in step, or take the pairs "
        "that `sgcl audit` keeps."
    )
    return problem if slipped >= _SLIPPED_SHARE_TO_STOP * len(lines) else ""


def _check_languages(sample: list[Pair], parts: list[Part], sources: Sources) -> None:
    for file, pairs in groupby(sample, lambda pair: place_of(pair.line, parts).file):
        left, right = zip(*((pair.source, pair.target) for pair in pairs), strict=True)
        if sides_are_swapped(left, right, (sources.source, sources.target)):
            problem = (
                f"{file}: the sides are swapped. Its sources, such as {max(left[:10], key=len)[:100]!r}, should be in "
                f"'{sources.source}', and its targets in '{sources.target}'. Exchange `source` and `target`, "
                "for a table in `columns`."
            )
            if sources.check_sides:
                raise UserError(f"{problem} To go on as it is, set `data.check_sides: false`.")
            log.warning(problem)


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
