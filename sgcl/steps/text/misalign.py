"""Give a share of the training pairs one another's targets, and list their lines."""

from pathlib import Path

import numpy as np

from sgcl.config.data import Noise
from sgcl.corpus.pairs import count_rows, read_pairs, write_pairs
from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines


def main(corpus: Path, noise: Noise, output: Path, misaligned: Path) -> None:
    total = count_rows(corpus)
    chosen = np.random.default_rng(noise.seed).permutation(total)[: round(noise.misaligned * total)].tolist()
    if len(chosen) < 2:
        raise UserError(f"noise.misaligned: this share of {total} pairs leaves no two to exchange their targets")
    # In a ring, so that none keeps its own.
    taker_of = dict(zip(chosen, [*chosen[1:], chosen[0]], strict=True))
    targets = {taker_of[row]: pair.target for row, pair in enumerate(read_pairs(corpus)) if row in taker_of}
    rows = enumerate(read_pairs(corpus))
    write_pairs(output, (pair._replace(target=targets.get(row, pair.target)) for row, pair in rows))
    write_lines(misaligned, (str(pair.line) for row, pair in enumerate(read_pairs(corpus)) if row in targets))
