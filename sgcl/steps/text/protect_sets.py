"""Gather the given validation and test sets, whose sentences cleaning then keeps out of training.

It leaves out a test set that was added or edited once training had begun, so no such change retrains a model.
`report_overlap` checks those sets instead.
"""

from pathlib import Path

from sgcl.corpus.pairs import pairs_in, write_pairs


def main(paths: list[Path], output: Path) -> None:
    write_pairs(output, pairs_in(paths))
