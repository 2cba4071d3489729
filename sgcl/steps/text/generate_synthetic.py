"""Generate the synthetic corpus, and list the lines that were misaligned on purpose."""

from pathlib import Path

from sgcl.config.data import Synthetic
from sgcl.corpus.generated.synthetic import generate
from sgcl.corpus.pairs import write_pairs
from sgcl.runtime.atomic import write_lines


def main(synthetic: Synthetic, train: Path, valid: Path, test: Path, misaligned: Path) -> None:
    corpus = generate(synthetic)
    for name, path in (("train", train), ("valid", valid), ("test", test)):
        write_pairs(path, corpus.sets[name])
    write_lines(misaligned, map(str, corpus.misaligned_lines))
