"""Build the model environment, unless the cache has it or a setting names an interpreter."""

from pathlib import Path

from sgcl.config.machine import Machine
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_environment import interpreter_for


def main(machine: Machine, output: Path) -> None:
    interpreter_for(machine)
    write_lines(output, ["The model environment was built. Model steps wait for this file."])
