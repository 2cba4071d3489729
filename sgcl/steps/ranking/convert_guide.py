"""Convert a guide's best checkpoint for CTranslate2."""

from pathlib import Path

from sgcl.nmt.decoding.ct2_engine import convert
from sgcl.runtime.atomic import atomic_write


def main(weights: Path, output: Path) -> None:
    with atomic_write(output) as folder:
        convert(weights / "best-1.pt", folder)
