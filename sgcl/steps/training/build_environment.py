"""Build the model environment, unless the cache has it whole or a setting names an interpreter."""

from pathlib import Path

from sgcl.config.machine import Machine
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_environment import provide_environment


def main(machine: Machine, output: Path, mirror: Path | None = None) -> None:
    provide_environment(machine, Path(), mirror)
    write_lines(output, ["The model environment was built. Model steps wait for this file."])
