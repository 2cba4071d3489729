"""Take the translations of the training set from the user's file, as if they had been decoded."""

from pathlib import Path

from sgcl.config.systems.guides import Guide
from sgcl.corpus.companions import lines_for_kept_pairs
from sgcl.corpus.pairs import Pair, write_pairs
from sgcl.corpus.subwords.binarized import kept_lines


def main(corpus: Path, binarized: Path, guide: Guide, output: Path) -> None:
    lines = kept_lines(binarized)
    found = lines_for_kept_pairs(Path(str(guide.translations)), guide.encoding, corpus, lines)
    write_pairs(output, (Pair(line, "", text) for line, (_, text) in zip(lines, found, strict=True)))
