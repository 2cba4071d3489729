#!/usr/bin/env -S python3 -I -S
"""Stands in for the model environment's Python, and has `server.py` do the work. Killing it does not end that work."""

# Importing `os`, `socket` and their kin would take three times as long as Python's own start.
import _socket
import marshal
import posix
import sys

SIGKILL, STREAMS = 9, b"".join(number.to_bytes(4, sys.byteorder) for number in range(3))

server = _socket.socket(_socket.AF_UNIX)
server.connect(posix.environ[b"WARM_PYTHON_SOCKET"])
server.sendmsg([b"."], [(_socket.SOL_SOCKET, _socket.SCM_RIGHTS, STREAMS)])
server.sendall(marshal.dumps((sys.argv[1:], posix.getcwd(), posix.environ), 4))
if (status := int(server.recv(10))) == -SIGKILL:
    posix.kill(posix.getpid(), SIGKILL)
posix._exit(status)
