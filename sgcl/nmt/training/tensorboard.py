"""A training's history as TensorBoard events."""

import logging
from pathlib import Path

from sgcl.curriculum.schedules.base import Phase
from sgcl.nmt.training.history import History

log = logging.getLogger(__name__)


class Events:
    """A resumed training rewrites its whole history, so that no step shows twice."""

    def __init__(self, folder: Path) -> None:
        self._rows = self._validations = 0
        try:
            from tensorboardX import SummaryWriter
        except ImportError:
            log.info("no TensorBoard log is written: `machine.interpreter` lacks the package tensorboardX")
            self._writer = None
            return
        for earlier in folder.glob("events.out.tfevents.*"):
            earlier.unlink()
        self._writer = SummaryWriter(str(folder), flush_secs=30)

    def catch_up(self, history: History, phases: list[Phase]) -> None:
        if not self._writer:
            return
        for row in history.log[self._rows :]:
            values = row | {"pairs_open": phases[row["phase"] - 1].pairs_open}
            for name in ("loss", "learning_rate", "phase", "pairs_open"):
                self._writer.add_scalar(f"train/{name}", values[name], row["step"])
        for row in history.validations[self._validations :]:
            for metric in row.keys() - {"step", "phase"}:
                self._writer.add_scalar(f"valid/{metric}", row[metric], row["step"])
        self._rows, self._validations = len(history.log), len(history.validations)

    def close(self) -> None:
        if self._writer:
            self._writer.close()
