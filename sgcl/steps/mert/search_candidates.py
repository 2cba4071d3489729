"""Keep MERT's models loaded, and find and score candidates for `NeuralDecoder` until that is done.

Standard input is a socket, since standard output goes to the log. Each line on it is a request, as JSON: a method of
`Candidates` and its arguments. Each gets a line in answer.
"""

import json
import os
import socket

from sgcl.config.decoder_parts import DecoderParts
from sgcl.nmt.decoding.candidates import Candidates
from sgcl.nmt.devices import Device


def main(parts: DecoderParts, gpus: int, threads: int) -> None:
    candidates = Candidates(parts, Device(gpus, threads))
    with socket.socket(fileno=os.dup(0)) as caller, caller.makefile("rb") as requests:
        for method, arguments in map(json.loads, requests):
            caller.sendall(f"{json.dumps(getattr(candidates, method)(**arguments))}\n".encode())
