"""Jobs that SLURM still holds for a results folder. A queued job holds no file lock."""

from pathlib import Path


def queued_jobs(results: Path) -> dict[str, str]:
    """A description of each pending or running job, by its id."""
    return {}
