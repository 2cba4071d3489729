"""The signals that stop a run: Ctrl-C, `kill` and a closed terminal."""

import signal
from collections.abc import Callable, Iterator
from contextlib import contextmanager

# A training that is in the middle of a long validation does not finish it first.
_SECONDS_TO_END_STEP = 8


@contextmanager
def on_stop_signal(note: Callable[[signal.Signals], None]) -> Iterator[None]:
    """A signal that is ignored stays so, as SIGHUP is under `nohup`."""
    heard = [one for one in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP) if signal.getsignal(one) != signal.SIG_IGN]
    before = {one: signal.signal(one, lambda number, _: note(signal.Signals(number))) for one in heard}
    try:
        yield
    finally:
        for one, handler in before.items():
            signal.signal(one, handler)


@contextmanager
def deferred_stop() -> Iterator[Callable[[], bool]]:
    """Yields a function that tells whether to stop. Unless it is called soon after a signal, the block is cut off."""
    heard: list[signal.Signals] = []

    def note(number: signal.Signals) -> None:
        if not heard:
            signal.signal(signal.SIGALRM, signal.default_int_handler)
            signal.alarm(_SECONDS_TO_END_STEP)
        heard.append(number)

    def must_stop() -> bool:
        if is_asked := bool(heard):
            signal.alarm(0)
        return is_asked

    with on_stop_signal(note):
        yield must_stop
