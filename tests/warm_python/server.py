"""Runs the scripts that it is given once, and forks for each call of `client.py`. Its input is a listening socket.

The scripts import libraries. That takes longer than a tiny step, and the tests start thousands of steps.
"""

import atexit
import gc
import marshal
import os
import runpy
import socket
import sys
import threading
from contextlib import suppress
from functools import partial
from pathlib import Path


def next_call():
    """Returns only in a new process, which has its caller's streams, folder and variables."""
    listener = socket.socket(fileno=0)
    while True:
        caller, _ = listener.accept()
        if not (child := os.fork()):
            break
        threading.Thread(target=report_end, args=[child, caller], daemon=True).start()
    listener.detach()
    _, streams, _, _ = socket.recv_fds(caller, 1, 3)
    words, folder, variables = marshal.load(caller.makefile("rb"))
    caller.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(folder)
    os.environ.clear()
    os.environb.update(variables)
    return words


def report_end(child, caller):
    """A killed process cannot report its own."""
    with caller, suppress(BrokenPipeError):
        caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))


def run_as_python(first, *rest):
    if first == "-P":
        first, *rest = rest
    else:
        sys.path[0] = str(Path.cwd() if first in ("-m", "-c") else Path(first).parent)
    sys.path[1:1] = filter(None, [os.environ.get("PYTHONPATH")])
    if first == "-m":
        sys.argv = list(rest)
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv = [first, *rest]
        runpy.run_path(first, run_name="__main__")


def exit_quickly_after(work):
    """Taking all those modules apart would last longer than most steps."""
    try:
        work()
        status = 0
    except SystemExit as ending:
        if not isinstance(status := ending.code or 0, int):
            raise
    threading._shutdown()
    atexit._run_exitfuncs()
    for stream in (sys.stdout, sys.stderr):
        with suppress(OSError, ValueError):
            stream.flush()
    os._exit(status)


if __name__ == "__main__":
    defined = [runpy.run_path(script) for script in sys.argv[2:]]
    gc.freeze()
    words = next_call()
    for names in defined:
        names.get("before_call", lambda _: None)(words)
    exit_quickly_after(partial(run_as_python, *words))
