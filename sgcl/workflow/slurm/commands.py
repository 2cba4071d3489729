"""Calling SLURM's commands without waiting for a cluster that is not there."""

import os
import shutil
import subprocess
from pathlib import Path

from sgcl.errors import UserError

_POINTERS = ("SLURM_CONF", "SLURM_CONF_SERVER")
_USUAL_FOLDERS = ("/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf")
# Snakemake's plugin deletes these from a driver that is itself a job.
_POINTERS_AT_START = {name: os.environ[name] for name in _POINTERS if name in os.environ}


def is_configured() -> bool:
    """Without a configuration, each command would search DNS for a controller."""
    if not (squeue := shutil.which("squeue")):
        return False
    if named := os.environ.get("SLURM_CONF"):
        return _has_content(Path(named))
    # A SLURM that was built from source looks beside its own `bin`.
    folders = [*map(Path, _USUAL_FOLDERS), Path(squeue).resolve().parents[1] / "etc"]
    return "SLURM_CONF_SERVER" in os.environ or any(_has_content(folder / "slurm.conf") for folder in folders)


def variables_without_slurm() -> dict[str, str]:
    """With these the commands fail at once. The plugin calls `scontrol` whenever Snakemake starts, even locally."""
    return {"SLURM_CONF": os.devnull} if shutil.which("sinfo") else {}


def restore_pointers() -> None:
    os.environ.update(_POINTERS_AT_START)


def ask(*command: str, seconds: float = 30) -> list[str]:
    """The lines that a command prints."""
    # A user's own defaults, such as SQUEUE_PARTITION, would filter the answer.
    variables = {name: value for name, value in os.environ.items() if not name.startswith(("SQUEUE_", "SINFO_"))}
    try:
        answer = subprocess.run(command, capture_output=True, text=True, timeout=seconds, env=variables)
    except subprocess.TimeoutExpired as error:
        raise UserError(f"`{command[0]}` gave no answer in {seconds:g} s") from error
    except OSError as error:
        raise UserError(f"`{command[0]}` could not be run: {error.strerror}") from error
    if answer.returncode:
        raise UserError(f"`{command[0]}` failed: {' '.join((answer.stderr or answer.stdout).split())}")
    return answer.stdout.splitlines()


def keeps_accounts() -> bool:
    """Whether `sacct` can tell how a job ended."""
    return any("accounting_storage/slurmdbd" in line for line in ask("scontrol", "show", "config"))


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
