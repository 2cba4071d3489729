"""A results folder may be another person's, so its stored settings cannot choose what is executed.

A stored path that leads to code counts only if this user has named it for this very folder. That is noted in the user's
own state folder, where no results folder can write.
"""

import logging
import os
from contextlib import suppress
from functools import cache
from pathlib import Path
from typing import Any

from platformdirs import user_state_path

from sgcl.config.systems.sweeps import dotted
from sgcl.errors import UserError
from sgcl.runtime.checksums import json_digest

log = logging.getLogger(__name__)
_warn_once = cache(log.warning)
# The cache holds the model environment, and a mirror may hold its packages.
_PLACES = ("machine.interpreter", "machine.cache", "mirror")
_PROGRAMS = ("evaluation.own_metrics.", "mert.own_features.")


def note_as_named(folder: Path, settings: dict[str, Any]) -> None:
    """`settings` come from the user's own file or command line, or have passed this module's checks."""
    for key, value in dotted(settings):
        if value and (key in _PLACES or key.startswith(_PROGRAMS)):
            with suppress(OSError):
                (note := _note(folder, key, value)).parent.mkdir(parents=True, exist_ok=True)
                note.touch()


def distrusted(folder: Path, stored: dict[str, Any], asked: dict[str, Any]) -> list[tuple[str, Any]]:
    """The overrides that undo each stored `trusted`, and each place that is gone or that this user has not named."""
    undone: list[tuple[str, Any]] = []
    overridden = dict(dotted(asked))
    for key, value in dotted(stored):
        if not value or key in overridden:
            continue
        if key.endswith(".trusted") and key.startswith(("model.start_from.", "guides.")):
            undone.append((key, False))
        elif key in _PLACES and not os.path.exists(value):  # noqa: PTH110 (pathlib's raises without permission)
            undone.append((key, None))
        elif key in _PLACES and not _note(folder, key, value).exists():
            _warn_once(f"{folder} names `{key}: {value}`, which could run code, so it is not used. {_advice(key)}")
            undone.append((key, None))
    return undone


def require_named_programs(folder: Path, stored: dict[str, Any]) -> None:
    for key, value in dotted(stored):
        if value and key.startswith(_PROGRAMS) and not _note(folder, key, value).exists():
            raise UserError(f"{folder} would run the program {value}, which you have not named. {_advice(key)}")


def _advice(key: str) -> str:
    return f"If it is yours, give the experiment's file in place of the folder, or `--set {key}=PATH`."


def _note(folder: Path, key: str, value: Any) -> Path:
    return user_state_path("sgcl") / "named" / json_digest([str(folder.resolve()), key, str(value)])
