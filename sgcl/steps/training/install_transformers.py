"""Add transformers to the model environment, unless the cache has it."""

from pathlib import Path

from sgcl.runtime.atomic import write_lines
from sgcl.runtime.transformers_packages import make_importable


def main(cache: Path, output: Path) -> None:
    make_importable(cache)
    write_lines(output, ["transformers was installed. The steps that need it wait for this file."])
