"""`python -m sgcl.steps NAME --log FILE --OPTION VALUE...` calls `main` of the module NAME.

Each parameter of `main` is an option. A section of the settings is given as JSON, and a list as several values.
"""

import argparse
import gc
import importlib
import inspect
import logging
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin

from pydantic import BaseModel, TypeAdapter

from sgcl.errors import UserError
from sgcl.runtime import locks
from sgcl.runtime.logs import label, log_to, mark_finished

log = logging.getLogger("sgcl")


def parse_options(main: Callable[..., None], words: list[str]) -> dict[str, Any]:
    parser = argparse.ArgumentParser(description=inspect.getmodule(main).__doc__, allow_abbrev=False)
    for name, parameter in inspect.signature(main).parameters.items():
        kind = parameter.annotation
        is_list = get_origin(kind) is list
        parser.add_argument(
            f"--{name.replace('_', '-')}",
            type=_parser_of(kind.__args__[0] if is_list else kind),
            nargs="*" if is_list else "?" if parameter.default is None else None,
            required=parameter.default is parameter.empty,
            default=parameter.default,
        )
    return vars(parser.parse_args(words))


def _parser_of(kind: Any) -> Callable[[str], Any]:
    if get_origin(kind) is None and issubclass(kind, BaseModel):
        return kind.model_validate_json
    return TypeAdapter(kind).validate_python


def _imported_main(step: str) -> Callable[..., None]:
    # Searching torch's modules for garbage, again and again, takes a third of a model step's start.
    gc.disable()
    module = importlib.import_module(f"sgcl.steps.{step}")
    gc.freeze()
    gc.enable()
    return module.main


def run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, add_help=False)
    parser.add_argument("step")
    parser.add_argument("--log", type=Path, required=True)
    arguments, options = parser.parse_known_args(words)
    log_to(arguments.log, capture_output=True)
    try:
        locks.claim(Path(), label(arguments.log))
        main = _imported_main(arguments.step)
        main(**parse_options(main, options))
    except UserError as error:
        log.error("%s", error)
        return 1
    except OSError as error:
        log.error("%s: %s", error.filename or Path.cwd(), error.strerror or error)
        return 1
    except KeyboardInterrupt:
        return 130
    mark_finished(arguments.log)
    return 0


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
