"""`python -m sgcl.steps.launch MACHINE NAME --log FILE ...` runs a step in the model environment."""

import logging
import os
import sys
from pathlib import Path

from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.nmt.devices import BFLOAT16_VARIABLE
from sgcl.runtime import locks
from sgcl.runtime.gpus import reserve_gpus
from sgcl.runtime.logs import label, log_to
from sgcl.runtime.model_environment import interpreter_for, process_variables


def launch(machine: Machine, words: list[str]) -> None:
    def option(name: str, default: str) -> str:
        return words[words.index(name) + 1] if name in words else default

    log_to(log := Path(option("--log", os.devnull)), capture_output=False)
    try:
        python = interpreter_for(machine)
        variables = process_variables(machine.cache_folder)
        # Not an option of the step: a changed command would make Snakemake train again.
        variables[BFLOAT16_VARIABLE] = "1" * machine.bfloat16
        if gpus := int(option("--gpus", "0")):
            # A job that waits for a GPU is alive too. The step takes this lock again.
            locks.claim(Path(), label(log))
            variables["CUDA_VISIBLE_DEVICES"] = ",".join(reserve_gpus(gpus, machine.cache_folder))
    except UserError as error:
        logging.getLogger("sgcl").error("%s", error)
        sys.exit(1)
    os.execve(python, [str(python), "-m", "sgcl.steps", *words], variables)


if __name__ == "__main__":
    launch(Machine.model_validate_json(sys.argv[1]), sys.argv[2:])
