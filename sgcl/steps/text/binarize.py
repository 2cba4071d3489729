"""Binarize the training pairs, once for all systems."""

from pathlib import Path

from sgcl.config.text import Bpe, Text
from sgcl.corpus.binarizing import binarize
from sgcl.runtime.atomic import written_aside


def main(corpus: Path, text: Text, bpe: Bpe, threads: int, output: Path) -> None:
    with written_aside(output) as folder:
        folder.mkdir()
        binarize(corpus, folder, text, bpe, threads)
