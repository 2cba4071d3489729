"""Lines of text in batches: full ones from a file, and from a pipe whatever has arrived."""

import os
import queue
import stat
import threading
from collections.abc import Iterable, Iterator
from contextlib import nullcontext

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.translate.lines import BATCH_LINES, in_batches


def piped_batches(encoding: str) -> Iterator[list[str]]:
    # A stream of its own, since Python cannot end while another thread reads `sys.stdin`.
    lines = decoded_lines(InputFile("standard input", lambda: nullcontext(os.fdopen(os.dup(0), "rb"))), encoding)
    return in_batches(lines) if stat.S_ISREG(os.fstat(0).st_mode) else as_they_arrive(lines)


def as_they_arrive(lines: Iterable[str]) -> Iterator[list[str]]:
    """Reading starts at once, and goes on while a batch is translated. So a quick writer fills the batches."""
    arrived: queue.Queue[str | Exception | None] = queue.Queue(BATCH_LINES)

    def read() -> None:
        try:
            for line in lines:
                arrived.put(line)
            arrived.put(None)
        except Exception as error:
            arrived.put(error)

    def batches() -> Iterator[list[str]]:
        while True:
            items = [arrived.get(), *(arrived.get() for _ in range(arrived.qsize()))]
            yield from in_batches(item for item in items if isinstance(item, str))
            if isinstance(items[-1], Exception):
                raise items[-1]
            if items[-1] is None:
                return

    threading.Thread(target=read, daemon=True).start()
    return batches()
