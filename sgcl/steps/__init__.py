"""The programs that jobs run, by stage. Each has a `main` that reads files and writes files. Nobody imports them."""

import gc
import importlib
from collections.abc import Callable


def main_of(step: str) -> Callable[..., None]:
    # Collecting garbage among torch's modules, again and again, would take a third of a model step's start.
    gc.disable()
    module = importlib.import_module(f"sgcl.steps.{step}")
    gc.freeze()
    gc.enable()
    return module.main
