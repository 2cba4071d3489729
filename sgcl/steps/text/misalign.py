"""Spoil a share of the training pairs, and list their lines. Any kind but `misaligned` is named after a tab."""

from pathlib import Path

from sgcl.config.data import Noise
from sgcl.corpus.generated.noise import with_noise
from sgcl.corpus.pairs import count_rows, format_pair, read_pairs
from sgcl.runtime.atomic import text_output


def main(corpus: Path, noise: Noise, output: Path, misaligned: Path) -> None:
    with text_output(output) as pairs, text_output(misaligned) as lines:
        for pair, kind in with_noise(lambda: read_pairs(corpus), count_rows(corpus), noise):
            pairs.write(f"{format_pair(pair)}\n")
            if kind:
                lines.write(f"{pair.line}\n" if kind == "misaligned" else f"{pair.line}\t{kind}\n")
