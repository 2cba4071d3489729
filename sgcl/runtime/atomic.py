"""Outputs are written aside and renamed, so a file under its final name is always whole."""

import json
import os
import shutil
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any, TextIO

from sgcl.errors import UserError


def remove(path: Path) -> None:
    if path.is_dir():
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def files_in(path: Path) -> list[Path]:
    """The file itself, or all files below a folder. Hidden ones are unfinished, or left by a file manager."""
    if not path.is_dir():
        return [path] if path.exists() else []
    return [file for entry in sorted(path.iterdir()) if not entry.name.startswith(".") for file in files_in(entry)]


@contextmanager
def atomic_write(path: Path, displace: Callable[[Path], None] = remove) -> Iterator[Path]:
    """Yield a place for a file or folder, which takes the name `path` if the block succeeds.

    A folder cannot be renamed over another, so `displace` clears the way once the new one is whole.
    """
    aside = path.with_name(f".{path.name}.partial")
    path.parent.mkdir(parents=True, exist_ok=True)
    remove(aside)
    try:
        yield aside
        # Without this, a power cut can leave the new name on an empty file.
        for written in files_in(aside):
            with written.open("rb") as file:
                os.fsync(file.fileno())
        if aside.is_dir():
            displace(path)
        aside.replace(path)
    finally:
        remove(aside)


@contextmanager
def text_output(path: Path) -> Iterator[TextIO]:
    with atomic_write(path) as aside, aside.open("w", encoding="utf-8", newline="\n") as file:
        yield file


def copy_file(source: Path, target: Path) -> None:
    with atomic_write(target) as aside:
        shutil.copyfile(source, aside)


def write_lines(path: Path, lines: Iterable[str]) -> None:
    with text_output(path) as file:
        file.writelines(f"{line}\n" for line in lines)


def write_json(path: Path, value: object) -> None:
    write_lines(path, [json.dumps(value, indent=2, ensure_ascii=False)])


def read_json(path: Path, advice: str = "") -> Any:
    try:
        return json.loads(path.read_text(encoding="utf-8-sig"))
    except ValueError as error:
        raise UserError(f"{path} is damaged ({error}). {advice}".strip()) from error
