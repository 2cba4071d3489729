"""Convert a guide's best checkpoint for CTranslate2."""

from pathlib import Path

from sgcl.nmt.decoding.ct2_engine import convert
from sgcl.runtime.atomic import written_aside


def main(weights: Path, output: Path) -> None:
    with written_aside(output) as folder:
        convert(weights / "best-1.pt", folder)
