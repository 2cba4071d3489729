"""Count the sentences of each validation and test set that the training corpus has too."""

import logging
from pathlib import Path

import numpy as np

from sgcl.corpus.cleaning.overlap import Sentences, wording
from sgcl.corpus.pairs import count_rows, parse_pair, read_pairs, read_rows
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(corpus: Path, binarized: Path, sets: list[Path], threads: int, output: Path) -> None:
    pairs_by_set = {path.stem: list(read_pairs(path)) for path in sets}
    wanted = Sentences(pair for pairs in pairs_by_set.values() for pair in pairs)
    lines = kept_lines(binarized)

    def shared(rows: list[str]) -> list:
        pairs = map(parse_pair, rows)
        return [pair for pair in pairs if wanted.has_either(wording(pair.source), wording(pair.target))]

    as_read, kept = Sentences(), Sentences()
    for pairs in map_chunks(shared, tracked(read_rows(corpus), "pairs", count_rows(corpus)), threads):
        for pair in pairs:
            as_read.add(pair)
            if lines[min(np.searchsorted(lines, pair.line), len(lines) - 1)] == pair.line:
                kept.add(pair)
    rows = []
    for name, pairs in pairs_by_set.items():
        in_corpus, in_training = (sum(map(found.shares_with, pairs)) for found in (as_read, kept))
        rows.append({"set": name, "sentences": len(pairs), "in_corpus": in_corpus, "in_training": in_training})
        if in_training:
            log.warning(
                f"{in_training:,} of the {len(pairs):,} pairs of the set '{name}' share a sentence with training. "
                "`cleaning.drop_overlap` drops such training pairs."
            )
    write_table(output, list(rows[0]), rows)
