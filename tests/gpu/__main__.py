"""`python -m tests.gpu` checks and times one GPU, and writes what it found into a file. It needs only the model
environment's packages.
"""

import argparse
import json
import logging
import os
import platform
import shutil
import subprocess
import sys
import tempfile
import time
import traceback
import warnings
from importlib.metadata import version
from pathlib import Path


def description(gpus):
    import torch

    found = {name: version(name) for name in ("torch", "fairseq", "ctranslate2")}
    found |= {"python": platform.python_version(), "cuda": torch.version.cuda, "cores": len(os.sched_getaffinity(0))}
    if not gpus:
        return found | {"gpu": "none: this is a rehearsal on the CPU"}
    found |= {"gpu": str(torch.cuda.get_device_properties(0)), "architectures": torch.cuda.get_arch_list()}
    if shutil.which("nvidia-smi"):
        found["driver"] = subprocess.getoutput("nvidia-smi --query-gpu=driver_version --format=csv,noheader")
    return found


def outcome_of(check, bench):
    started = time.monotonic()
    try:
        outcome = {"passed": True, "found": check(bench)}
    except Exception:
        outcome = {"passed": False, "found": traceback.format_exc()}
    print("passed" if outcome["passed"] else "FAILED", f"{check.__name__}: {outcome['found']}", flush=True)
    return outcome | {"seconds": round(time.monotonic() - started, 1)}


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--report", type=Path, default=Path("results/gpu-report.json"))
    parser.add_argument("--rehearse", action="store_true", help="run on the CPU, scaled down, to test these checks")
    arguments = parser.parse_args()
    # The checks change folder, and start further processes.
    os.environ |= {"PYTHONPATH": str(Path(__file__).parents[2].resolve())}
    warnings.simplefilter("ignore")
    logging.disable(logging.INFO)
    from sgcl.nmt.devices import gpu_fault

    if (gpus := int(not arguments.rehearse)) and (fault := gpu_fault(0)):
        sys.exit(f"error: there is no GPU that {sys.executable} can use: {fault}")
    from tests.gpu import checks, timing
    from tests.gpu.bench import Bench

    report, path = {"machine": description(gpus), "checks": {}}, arguments.report.absolute()
    path.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        bench = Bench(Path(folder), gpus)
        for check in [*checks.ON_ANY_DEVICE, timing.speed, *checks.ON_A_GPU * gpus]:
            report["checks"][check.__name__] = outcome_of(check, bench)
            # After each check, because a fault in CUDA can end the process.
            path.write_text(json.dumps(report, indent=2) + "\n")
    failed = sum(not outcome["passed"] for outcome in report["checks"].values())
    print(f"{len(report['checks']) - failed} passed, {failed} failed\nThe file to send back: {path}")
    sys.exit(bool(failed))


main()
