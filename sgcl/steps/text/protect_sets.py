"""Gather the given validation and test sets, whose sentences cleaning then keeps out of training.

The job does not run again for a test set that is added, edited or removed once training has begun, so no such change
retrains a model. `report_overlap` checks those sets instead.
"""

from pathlib import Path

from sgcl.corpus.pairs import pairs_in, write_pairs


def main(paths: list[Path], output: Path) -> None:
    write_pairs(output, pairs_in(paths))
