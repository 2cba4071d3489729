"""`audit/verdicts.npy`: what the audit found of each training pair, in the form that trainings read."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from sgcl.errors import UserError
from sgcl.runtime.atomic import atomic_write

if TYPE_CHECKING:
    from sgcl.audit.verdicts import Verdicts

_ROW = np.dtype(
    [
        *[("line", np.int64), ("corpus", np.int32), ("noise", np.float32), ("cut", np.float32)],
        *[("keep", bool), ("trusted", bool), ("sound_source", bool)],
    ]
)


def write_verdicts(path: Path, lines: np.ndarray, verdicts: Sequence["Verdicts"]) -> None:
    """`lines` are those of all input pairs."""
    rows = np.zeros(len(lines), _ROW)
    rows["line"], rows["cut"] = lines, verdicts[0].cut
    rows["corpus"] = np.repeat(np.arange(len(verdicts)), [len(one.noise) for one in verdicts])
    for column, name in {"noise": "noise", "keep": "keep", "trusted": "spared", "sound_source": "sound_source"}.items():
        rows[column] = np.concatenate([getattr(one, name) for one in verdicts])
    # To a training, a duplicate is as surely dropped as a pair that breaks a rule.
    rows["noise"][np.concatenate([one.is_duplicate for one in verdicts])] = 1
    with atomic_write(path) as aside, aside.open("wb") as file:
        np.save(file, rows)


def read_verdicts(path: Path, lines: np.ndarray, trusted: np.ndarray | None = None) -> np.ndarray:
    """A row for each of these lines. `trusted` also knows the copies that are equal only once they are tokenized."""
    rows = np.load(path)
    rows = rows[np.searchsorted(rows["line"], lines).clip(max=len(rows) - 1)]
    if not np.array_equal(rows["line"], lines):
        raise UserError(f"{path} does not hold the training pairs. Delete it, and it is rebuilt.")
    if trusted is not None:
        rows["trusted"] |= trusted
        rows["keep"] |= trusted & (rows["noise"] < 1)
    return rows
