#!/usr/bin/env -S python3 -I -S
"""Stands in for the model environment's Python, and has `server.py` do the work. Killing it does not end that work."""

import json
import os
import signal
import socket
import sys
from pathlib import Path

with socket.socket(socket.AF_UNIX) as server:
    server.connect(os.environ["WARM_PYTHON_SOCKET"])
    socket.send_fds(server, [b"."], [0, 1, 2])
    call = {"words": sys.argv[1:], "folder": str(Path.cwd()), "variables": dict(os.environ)}
    server.sendall(f"{json.dumps(call)}\n".encode())
    status = int(server.makefile().read())
if status == -signal.SIGKILL:
    os.kill(os.getpid(), signal.SIGKILL)
sys.exit(status)
