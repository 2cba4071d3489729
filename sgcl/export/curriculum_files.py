"""A ranking joined with the raw training text, as files for other toolkits. The text is streamed."""

from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple, TextIO

import numpy as np

from sgcl.corpus.pairs import Pair, count_rows, read_pairs, read_rows
from sgcl.curriculum.schedules.filtering import kept_by_filter
from sgcl.curriculum.splitting import ranks_of
from sgcl.errors import UserError
from sgcl.languages import file_endings
from sgcl.results import layout
from sgcl.results.ranking_tables import read_ranking
from sgcl.runtime.atomic import atomic_write, text_output
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import as_text, read_table


class RankedCorpus(NamedTuple):
    results: Path
    ranking: Path
    """A `subsets.tsv`."""
    languages: tuple[str, str]

    def write_tsv(self, target: Path) -> int:
        """For people. It needs no quoting, since no sentence holds a tab or a line break. Returns the pairs written."""
        count = 0
        with text_output(target) as file:
            file.write("line\tscore\tsubset\tsource\ttarget\n")
            for pair, score, subset in self._joined():
                file.write(f"{pair.line}\t{score}\t{subset}\t{as_text(pair.source)}\t{as_text(pair.target)}\n")
                count += 1
        return count

    def write_subsets(self, target: Path) -> int:
        return write_sides(((f"subset-{subset}", pair) for pair, _, subset in self._joined()), self.languages, target)

    def write_filtered(self, dropped_share: float, seed: int, target: Path, trusted: np.ndarray | None = None) -> int:
        """The pairs that the schedule `filter` trains on."""
        ranks = ranks_of(read_ranking(self.ranking).ease, seed)
        judged = zip(self._joined(), kept_by_filter(ranks, dropped_share, trusted), strict=True)
        return write_sides((("train", pair) for (pair, _, _), is_kept in judged if is_kept), self.languages, target)

    def _joined(self) -> Iterator[tuple[Pair, str, str]]:
        """Each ranked pair with its score and subset. Both files are in the order of their line numbers."""
        corpus = self.results / layout.corpus("train")
        pairs, rows = read_pairs(corpus), read_rows(self.ranking)
        next(rows, None)
        # A ranking may have been cut short before its folder had records, and would then pass for fresh.
        counts = read_table(table) if (table := self.results / "cleaning.tsv").exists() else []
        if counts and (found := count_rows(self.ranking) - 1) != int(counts[-1]["pairs"]):
            raise UserError(f"{self.ranking} has {found:,} of {counts[-1]['pairs']} pairs. Delete it and run again.")
        for number, row in enumerate(tracked(rows, "pairs", None), 2):
            cells = row.split("\t")
            if len(cells) < 3 or not (pair := next((pair for pair in pairs if str(pair.line) == cells[0]), None)):
                raise UserError(f"{self.ranking}, line {number}: does not fit {corpus}. Delete it and run again.")
            yield pair, cells[1], cells[2]


def write_sides(named_pairs: Iterator[tuple[str, Pair]], languages: tuple[str, str], target: Path) -> int:
    """A file for each name and side. Returns the pairs written."""
    endings = file_endings(languages)
    files: dict[str, list[TextIO]] = {}
    count = 0
    with atomic_write(target) as folder, ExitStack() as open_files:
        for name, pair in named_pairs:
            if name not in files:
                files[name] = [open_files.enter_context(text_output(folder / f"{name}.{end}")) for end in endings]
            files[name][0].write(f"{pair.source}\n")
            files[name][1].write(f"{pair.target}\n")
            count += 1
    return count
