"""In place of a CUDA interpreter: notes what a model step was given, and runs it on the CPU.

Usage: stand_in_interpreter.py NOTES PYTHON ARGUMENTS...
"""

import json
import os
import sys
from pathlib import Path

notes, python, *words = sys.argv[1:]
given = {name: os.environ.get(name) for name in ("SLURM_JOB_ID", "CUDA_VISIBLE_DEVICES")}
with Path(notes).open("a") as file:
    file.write(json.dumps(given) + "\n")
if "--gpus" in words:
    words += ["--gpus", "0", "--threads", "1"]
elif words[1] == "sgcl.nmt.decoding.worker":
    words[3:] = "0", "1"
elif words[1] == "sgcl.steps.job":
    name = Path("jobs", f"{json.loads(Path(words[4]).read_text())['name']}.json")
    job = json.loads((words[2] / name).read_text()) | {"gpus": 0, "engines_to_try": []}
    # A later attempt must ask for its GPUs again, so the changed job gets a run's folder of its own.
    words[2:4] = f"{words[2]}-cpu", "1"
    (words[2] / name).parent.mkdir(parents=True, exist_ok=True)
    (words[2] / name).write_text(json.dumps(job))
os.execv(python, [python, *words])
