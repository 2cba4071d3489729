"""Trainings, paths and long lines, as the terminal shows them."""

import shutil
import sys
import textwrap
from collections.abc import Iterable
from pathlib import Path

from sgcl.results.layout import Run
from sgcl.wording import listed


def named_runs(runs: Iterable[Run]) -> str:
    """Such as `trials of fixed (seed 1); vanilla and fixed (seeds 2 and 3)`."""
    seeds: dict[tuple[str, str], set[int]] = {}
    for run in runs:
        seeds.setdefault(("trials of " * (run.system != run.tried_system), run.tried_system), set()).add(run.seed)
    systems: dict[tuple[str, str], list[str]] = {}
    for (kind, name), own in seeds.items():
        systems.setdefault((kind, f"seed{'s' * (len(own) > 1)} {listed(sorted(own))}"), []).append(name)
    return "; ".join(f"{kind}{listed(names)} ({of_seeds})" for (kind, of_seeds), names in systems.items())


def shown_path(path: Path) -> Path:
    return path.relative_to(Path.cwd()) if path.is_relative_to(Path.cwd()) else path


def hanging(start: str, text: str) -> str:
    """At a terminal, `text` wraps beside `start`. A file or pipe gets one line, for `grep`."""
    if not (sys.stdout.isatty() and text):
        return f"{start}{text}".rstrip()
    width, indent = shutil.get_terminal_size().columns, " " * len(start)
    return textwrap.fill(
        text, width, initial_indent=start, subsequent_indent=indent, break_on_hyphens=False, break_long_words=False
    )
