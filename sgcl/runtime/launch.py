"""`python -m sgcl.runtime.launch MACHINE GPUS LOG ARGUMENTS...` becomes the model environment's Python."""

import os
import sys
from functools import partial
from pathlib import Path
from typing import NoReturn

from sgcl.config.machine import BFLOAT16_VARIABLE, NODES_VARIABLE, Machine
from sgcl.runtime.gpus import reserve_gpus
from sgcl.runtime.logs import run_logged
from sgcl.runtime.model_environment import interpreter_for, process_variables


def variables_for(machine: Machine) -> dict[str, str]:
    own = {BFLOAT16_VARIABLE: "1" * machine.bfloat16, NODES_VARIABLE: str(machine.nodes)}
    return process_variables(machine.cache_folder) | own


def launch(machine: Machine, gpus: int, arguments: list[str]) -> NoReturn:
    """Replaces this process, once it has its GPUs."""
    python, variables = interpreter_for(machine, results=Path()), variables_for(machine)
    if gpus:
        variables["CUDA_VISIBLE_DEVICES"] = ",".join(reserve_gpus(gpus, machine.cache_folder))
    os.execve(python, [str(python), *arguments], variables)


if __name__ == "__main__":
    machine, gpus, log, *arguments = sys.argv[1:]
    start = partial(launch, Machine.model_validate_json(machine), int(gpus), arguments)
    sys.exit(run_logged(Path(log), start, capture_output=False))
