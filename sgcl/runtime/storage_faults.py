"""Faults of a network file system that pass by themselves."""

import errno
import logging
import time
from collections.abc import Callable
from typing import TypeVar

log = logging.getLogger(__name__)
Result = TypeVar("Result")
WAITS_IN_SECONDS = (1, 4, 15, 40, 60)
_PASSING = (errno.ESTALE, errno.EIO, errno.ENOLCK)


def passing_fault(error: BaseException | None) -> OSError | None:
    """The one behind this error, if any. torch, for one, raises its own while it handles such a fault."""
    while error and not (isinstance(error, OSError) and error.errno in _PASSING):
        error = error.__cause__ or error.__context__
    return error if isinstance(error, OSError) else None


def patiently(work: Callable[[], Result]) -> Result:
    """`work` must be safe to repeat."""
    for seconds in WAITS_IN_SECONDS:
        try:
            return work()
        except Exception as error:
            if not (fault := passing_fault(error)):
                raise
            log.info("the file system failed (%s); trying again in %g s", fault.strerror, seconds)
        time.sleep(seconds)
    return work()
