"""The programs that jobs run, by stage. Each has a `main` that reads files and writes files. Nobody imports them."""

import gc
import importlib
import inspect
from collections.abc import Callable
from functools import wraps
from typing import Any


def main_of(step: str) -> Callable[..., None]:
    # Collecting garbage among torch's modules, again and again, would take a third of a model step's start.
    gc.disable()
    module = importlib.import_module(f"sgcl.steps.{step}")
    gc.freeze()
    gc.enable()
    return module.main


def with_grouped_arguments(main: Callable[..., None]) -> Callable[..., None]:
    """For a step with many arguments. Jobs give the fields of each parameter that is a `NamedTuple` one by one."""
    parameters = inspect.signature(main).parameters
    groups = {name: one.annotation for name, one in parameters.items() if hasattr(one.annotation, "_fields")}
    fields = [field for group in groups.values() for field in inspect.signature(group).parameters.values()]
    flat = [*fields, *(one for name, one in parameters.items() if name not in groups)]

    @wraps(main)
    def call(**given: Any) -> None:
        grouped = {
            name: group(**{field: given.pop(field) for field in group._fields if field in given})
            for name, group in groups.items()
        }
        main(**grouped, **given)

    call.__signature__ = inspect.Signature([one.replace(kind=one.KEYWORD_ONLY) for one in flat])  # type: ignore[attr-defined]
    return call
