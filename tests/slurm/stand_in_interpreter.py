"""In place of a CUDA interpreter: notes what a model step was given, and runs it on the CPU, a process for each GPU.

Usage: stand_in_interpreter.py NOTES PYTHON ARGUMENTS...
"""

import json
import os
import sys
from pathlib import Path

notes, python, *words = sys.argv[1:]
given = {name: os.environ.get(name) for name in ("SLURM_JOB_ID", "CUDA_VISIBLE_DEVICES")}
with Path(notes).open("a") as file:
    file.write(json.dumps({"step": words[2], **given}) + "\n")
if "--gpus" in words:
    gpus = words[words.index("--gpus") + 1]
    words += ["--gpus", "0", "--threads", "1", *(["--workers", gpus] if words[2] == "train" else [])]
os.execv(python, [python, *words])
