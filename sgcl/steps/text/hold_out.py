"""Draw a validation or test set from the training corpus. Cleaning then takes it out of training."""

import logging
from pathlib import Path

from sgcl.corpus.cleaning.held_out import draw
from sgcl.corpus.pairs import count_rows, read_pairs, write_pairs
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)


def main(corpus: Path, taken: list[Path], size: int, seed: int, output: Path) -> None:
    total = count_rows(corpus)
    others = [pair for path in taken for pair in read_pairs(path)]
    drawn = draw(tracked(read_pairs(corpus), "pairs", total), min(size, total // 10), seed, others)
    if not drawn:
        raise UserError(
            f"{total} training pairs are too few, or too alike, to hold any out. Give `data.valid` and `data.test`."
        )
    if len(drawn) < size:
        log.warning("held out %d pairs and not %d: the corpus of %d is too small for more", len(drawn), size, total)
    write_pairs(output, drawn)
