"""Index the training pairs as a translation memory."""

from pathlib import Path

from sgcl.corpus.subwords.binarized import thinned_side
from sgcl.corpus.subwords.memory import Memory
from sgcl.runtime.atomic import atomic_write


def main(data: Path, output: Path) -> None:
    memory = Memory.of(*thinned_side(data, "source"), *thinned_side(data, "target"))
    with atomic_write(output) as folder:
        folder.mkdir()
        memory.save(folder)
