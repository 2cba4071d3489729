"""`python run_step.py STAGE.NAME --log FILE --OPTION VALUE...` calls one step by itself, for tests and benchmarks.

Each parameter of `main` is an option. A section of the settings is given as JSON, and a list as several values.
"""

import argparse
import inspect
import sys
from collections.abc import Callable
from pathlib import Path
from typing import Any, get_origin

from pydantic import TypeAdapter

from sgcl.runtime.logs import run_logged
from sgcl.steps import main_of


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
    adapter = TypeAdapter(kind)
    return lambda word: adapter.validate_json(word) if word.startswith("{") else adapter.validate_python(word)


def run(words: list[str]) -> int:
    parser = argparse.ArgumentParser(description=__doc__, allow_abbrev=False, add_help=False)
    parser.add_argument("step")
    parser.add_argument("--log", type=Path, required=True)
    arguments, options = parser.parse_known_args(words)

    def call() -> None:
        main = main_of(arguments.step)
        main(**parse_options(main, options))

    return run_logged(arguments.log, call)


if __name__ == "__main__":
    sys.exit(run(sys.argv[1:]))
