"""Waiting for a site, less and less often, and never in silence."""

import logging
import time
from collections.abc import Callable
from typing import TypeVar

from sgcl.errors import UserError
from sgcl.workflow.slurm.commands import SlurmError
from sgcl.workflow.slurm.refusals import is_outage

log = logging.getLogger(__name__)
Answer = TypeVar("Answer")
REMINDER_SECONDS = 30 * 60
_LONGEST_WAIT_FACTOR = 8


class BackOff:
    def __init__(self, seconds: float) -> None:
        self._seconds = seconds
        self.reset()

    def reset(self) -> None:
        self.failures, self.due, self._words, self._said_at = 0, 0.0, "", 0.0

    def fail(self, now: float, words: str) -> None:
        """The words are printed when they change, and again now and then."""
        wait = self._seconds * min(2**self.failures, _LONGEST_WAIT_FACTOR)
        self.failures, self.due = self.failures + 1, now + wait
        if words != self._words or now - self._said_at >= REMINDER_SECONDS:
            log.warning("%s. The driver keeps trying, next in %g s.", words.rstrip("."), wait)
            self._words, self._said_at = words, now


def outlasting_outages(ask: Callable[[], Answer], seconds: float = 5) -> Answer:
    back_off = BackOff(seconds)
    while True:
        try:
            return ask()
        except UserError as error:
            cause = error if isinstance(error, SlurmError) else error.__cause__
            if not (isinstance(cause, SlurmError) and is_outage(cause.words)):
                raise
            back_off.fail(now := time.monotonic(), f"SLURM does not answer: {cause}")
            time.sleep(back_off.due - now)
