"""`python -m snakemake`, with sgcl's logger plugin."""

import gc
import signal


def _interrupt_once(*_: object) -> None:
    """Ctrl-C comes from the terminal and from `sgcl run`. The second must not cut short the cancelling of jobs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    # Collecting garbage among its imports would take a quarter of its start.
    gc.set_threshold(100_000)
    from snakemake.cli import main as snakemake

    from sgcl.workflow import logger_plugin

    logger_plugin.register()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt_once)
    try:
        snakemake()
    finally:
        # Spares the collection at exit.
        gc.freeze()


if __name__ == "__main__":
    main()
