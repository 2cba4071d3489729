"""sgcl replaces only what it made itself, and only while that is untouched.

A hidden note beside each output, `.NAME.sgcl`, holds the checksums of its files. The note is also the output's lock.
"""

import json
import os
import stat
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from sgcl.errors import UserError
from sgcl.runtime.checksums import sha256_of
from sgcl.runtime.locks import try_lock

_LEFT_BY_TOOLS = (".DS_Store", ".snakemake_timestamp")


@contextmanager
def own_outputs(*outputs: Path) -> Iterator[None]:
    """Wraps all the work that writes these files or folders, so that a refusal comes before the work."""
    for output in outputs:
        if foreign := foreign_files(output):
            raise UserError(
                f"{foreign[0]} is in the way: sgcl did not write it, or it has changed since. "
                "Move it away, or choose another place for the output."
            )
    with ExitStack() as locks:
        for output in outputs:
            locks.enter_context(_locked(output))
        yield
        for output in outputs:
            _apply_umask(output)
            _note(output).write_text(json.dumps({name: sha256_of(file) for name, file in _files(output).items()}))


def foreign_files(output: Path) -> list[Path]:
    """What replacing the output would destroy, and sgcl could not make again."""
    try:
        noted = json.loads(_note(output).read_text())
    except (OSError, ValueError):
        noted = {}
    return [file for name, file in _files(output).items() if name not in noted or noted[name] != sha256_of(file)]


def _files(output: Path) -> dict[str, Path]:
    """Hidden files count too, as those of `git init` do. An empty file, as `mktemp` makes it, holds nothing to lose."""
    if not output.is_dir():
        return {".": output} if output.is_file() and output.stat().st_size else {}
    files = (file for file in sorted(output.rglob("*")) if file.is_file() and file.name not in _LEFT_BY_TOOLS)
    return {str(file.relative_to(output)): file for file in files}


def _apply_umask(output: Path) -> None:
    """safetensors writes private files, and a copy takes the mode of its source."""
    os.umask(mask := os.umask(0o077))
    for path in [output, *output.rglob("*")]:
        # Some file systems have no modes. A folder keeps the bit by which it passes on its group.
        with suppress(OSError):
            path.chmod((0o777 | path.stat().st_mode & stat.S_ISGID if path.is_dir() else 0o666) & ~mask)


def _note(output: Path) -> Path:
    """Resolved, so that every name of an output leads to the same lock."""
    output = output.resolve()
    return output.with_name(f".{output.name}.sgcl")


@contextmanager
def _locked(output: Path) -> Iterator[None]:
    note = _note(output)
    if (descriptor := try_lock(note)) is None:
        raise UserError(f"another sgcl is writing {output}. Wait for it, or choose another place for the output.")
    try:
        yield
    finally:
        if not os.fstat(descriptor).st_size:
            note.unlink(missing_ok=True)
        os.close(descriptor)
