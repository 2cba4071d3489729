"""Each round's weights and k-best lists as files. The loop is deterministic, so it resumes by finding them again."""

import logging
from collections.abc import Callable
from pathlib import Path

from sgcl.runtime.atomic import atomic_write, write_lines

log = logging.getLogger(__name__)


def decoded_once(folder: Path, number: int, weight_lines: list[str], decode: Callable[[Path, Path], None]) -> Path:
    """The round's lists. `decode` gets a file of the weights and the file to write, unless that was done before."""
    weights, lists = folder / f"weights-{number}.txt", folder / f"round-{number}.nbest"
    if lists.exists() and weights.exists() and weights.read_text(encoding="utf-8").splitlines() == weight_lines:
        log.info("round %d was decoded before, in %s", number, lists)
        return lists
    lists.unlink(missing_ok=True)
    write_lines(weights, weight_lines)
    with atomic_write(lists) as aside:
        decode(weights, aside)
    return lists
