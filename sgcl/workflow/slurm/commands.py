"""Calling SLURM's commands without waiting for a cluster that is not there."""

import os
import shutil
import subprocess
from collections.abc import Sequence
from pathlib import Path

from sgcl.errors import UserError

_POINTERS = ("SLURM_CONF", "SLURM_CONF_SERVER")
_USUAL_FOLDERS = ("/etc/slurm", "/etc/slurm-llnl", "/run/slurm/conf")
# By these the commands find the cluster. Snakemake's plugin deletes them from a driver that is itself a job.
POINTERS_AT_START = {name: os.environ[name] for name in _POINTERS if name in os.environ}
_FILTERS = ("SQUEUE_", "SINFO_", "SCANCEL_")
_SUBMISSION_SECONDS = 120


class SlurmError(UserError):
    """A command failed. `words` are the site's own."""

    def __init__(self, command: str, words: str) -> None:
        super().__init__(f"`{command}` failed: {words}")
        self.words = words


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


def ask(*command: str, seconds: float = 30) -> list[str]:
    """The lines that a command prints."""
    return _run(command[0], command, seconds, None)


def sbatch(options: str, script: str | None = None) -> list[str]:
    """The options pass through a shell, as a profile's `slurm_extra` expects."""
    return _run("sbatch", ["/bin/sh", "-c", f"exec sbatch {options}"], _SUBMISSION_SECONDS, script)


def _run(name: str, command: Sequence[str], seconds: float, text: str | None) -> list[str]:
    # A user's own defaults, such as SQUEUE_PARTITION, would filter the answer.
    variables = {key: value for key, value in os.environ.items() if not key.startswith(_FILTERS)}
    try:
        answer = subprocess.run(
            command, input=text or "", capture_output=True, text=True, errors="replace", timeout=seconds, env=variables
        )
    except subprocess.TimeoutExpired as error:
        raise SlurmError(name, f"timed out after {seconds:g} s") from error
    except OSError as error:
        raise SlurmError(name, f"it could not be run ({error.strerror})") from error
    if answer.returncode:
        lines = (" ".join(line.split()) for line in (answer.stderr or answer.stdout).splitlines())
        words = "; ".join(line.removeprefix(f"{name}: error: ") for line in lines if line)
        raise SlurmError(name, words or f"exit status {answer.returncode}")
    return answer.stdout.splitlines()


def _has_content(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0
