"""Imports the model libraries once, and forks for each call of `client.py`. Its input is a listening socket.

Those imports take longer than a tiny training, and the tests start more than a hundred model steps.
"""

import gc
import json
import os
import runpy
import signal
import socket
import sys
from contextlib import suppress
from pathlib import Path

import fairseq  # noqa: F401
import sacremoses  # noqa: F401
import torch._dynamo  # noqa: F401


def next_call():
    """Returns only in a new process, which has its caller's streams, folder and variables."""
    listener = socket.socket(fileno=0)
    signal.signal(signal.SIGCHLD, signal.SIG_IGN)
    while True:
        caller, _ = listener.accept()
        if not os.fork():
            break
        caller.close()
    listener.detach()
    signal.signal(signal.SIGCHLD, signal.SIG_DFL)
    _, streams, _, _ = socket.recv_fds(caller, 1, 3)
    call = json.loads(caller.makefile().readline())
    # A killed process cannot report its own end.
    if child := os.fork():
        with suppress(BrokenPipeError):
            caller.sendall(b"%d" % os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]))
        os._exit(0)
    caller.close()
    for number, stream in enumerate(streams):
        os.dup2(stream, number)
        os.close(stream)
    os.chdir(call["folder"])
    os.environ.clear()
    os.environ.update(call["variables"])
    return call["words"]


def run_as_python(first, *rest):
    sys.path[0] = str(Path.cwd() if first in ("-m", "-c") else Path(first).parent)
    # The caller may have another copy of sgcl than the one that this process was started for.
    sys.path.insert(1, os.environ["PYTHONPATH"])
    if first == "-m":
        sys.argv = list(rest)
        runpy.run_module(rest[0], run_name="__main__", alter_sys=True)
    elif first == "-c":
        sys.argv = [first, *rest[1:]]
        exec(rest[0], {"__name__": "__main__"})
    else:
        sys.argv = [first, *rest]
        runpy.run_path(first, run_name="__main__")


if __name__ == "__main__":
    for script in sys.argv[2:]:
        runpy.run_path(script)
    gc.freeze()
    run_as_python(*next_call())
