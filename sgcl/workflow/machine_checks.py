"""Whether this machine's interpreter, devices and disks can run an experiment."""

import json
import os
import shutil
import subprocess
import tempfile
from pathlib import Path
from typing import NamedTuple

from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.plan.jobs.text import downloads
from sgcl.plan.plan import Plan
from sgcl.plan.resources import parameters
from sgcl.runtime.locks import try_lock
from sgcl.runtime.model_environment import interpreter_for, is_built, process_variables
from sgcl.workflow.findings import Finding

_ENVIRONMENT_BYTES = {"cpu": 3e9, "cuda": 12e9}
# Raw, tokenized, segmented and binarized text; and for each seed the decoded text and its scored translations.
_CORPUS_COPIES, _CORPUS_COPIES_OF_SEED = 4, 3
_COMPRESSION = 3


class Abilities(NamedTuple):
    versions: dict[str, str]
    cuda: str | None
    gpus: list[str]
    gpu_fault: str
    ctranslate2_fault: str | None = None


def examine_interpreter(machine: Machine) -> Abilities:
    python = interpreter_for(machine)
    variables = process_variables(machine.cache_folder)
    # In the current folder, a user's own files could shadow a package.
    answer = subprocess.run(
        [python, "-m", "sgcl.nmt.self_test"], capture_output=True, text=True, env=variables, cwd=machine.cache_folder
    )
    if answer.returncode:
        reason = "".join(answer.stderr.splitlines()[-1:]) or f"exit status {answer.returncode}"
        fix = "It needs the packages of envs/fairseq.yaml." if machine.interpreter else f"Delete {python.parents[1]}."
        raise UserError(f"{python} cannot run the model steps ({reason}). {fix}")
    return Abilities(**json.loads(answer.stdout.splitlines()[-1]))


def interpreter_findings(machine: Machine, on_cluster: bool) -> list[Finding]:
    if not is_built(machine):
        fix = "Build it with the target `fetch`, and check again."
        return [Finding("warning", "interpreter", f"the model environment is not built, so it is untested. {fix}")]
    try:
        abilities = examine_interpreter(machine)
    except (UserError, OSError) as error:
        return [Finding("problem", "interpreter", str(error))]
    versions = ", ".join(f"{name} {version}" for name, version in abilities.versions.items())
    interpreter = Finding("ok", "interpreter", f"{interpreter_for(machine)} has {versions}")
    if machine.gpus and on_cluster and abilities.cuda:
        text = f"torch has CUDA {abilities.cuda}. To test a node's GPUs, run this there with `--profile local`."
        return [interpreter, Finding("ok", "GPUs", text)]
    findings = [interpreter, gpu_finding(machine.gpus, abilities)]
    if machine.gpus and abilities.ctranslate2_fault:
        findings.append(Finding("warning", "GPUs", abilities.ctranslate2_fault))
    return findings


def gpu_finding(needed: int, abilities: Abilities) -> Finding:
    if not needed:
        return Finding("ok", "GPUs", "none is asked for, so models run on the CPU. `machine.gpus` changes that.")
    if len(abilities.gpus) >= needed:
        return Finding("ok", "GPUs", f"{needed} needed, and these work: {', '.join(abilities.gpus)}")
    reason = f" ({abilities.gpu_fault})" if abilities.gpu_fault else ""
    text = f"machine.gpus: {needed} needed, but {len(abilities.gpus)} can be used here{reason}."
    return Finding("problem", "GPUs", f"{text} Use `--set machine.gpus=0` for the CPU.")


def usable_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1


def core_finding(machine: Machine) -> Finding:
    cores, wanted = usable_cores(), machine.threads * max(1, machine.gpus)
    if wanted > cores:
        return Finding("warning", "cores", f"a training asks for {wanted} threads, and gets the {cores} that there are")
    return Finding("ok", "cores", f"{cores}, of which a training takes {wanted}")


def disk_findings(plan: Plan) -> list[Finding]:
    machine = plan.experiment.machine
    environment = 0 if is_built(machine) else _ENVIRONMENT_BYTES["cuda" if machine.gpus else "cpu"]
    stored = sum(path.stat().st_size for path in plan.folder.rglob("*") if path.is_file())
    uncounted = ", without the corpora that it downloads" if downloads(plan) else ""
    return [
        _disk_finding("results", plan.folder, max(0, _results_bytes(plan) - stored), uncounted, "`--results`"),
        _disk_finding("cache", machine.cache_folder, environment, uncounted, "`machine.cache`"),
    ]


def _results_bytes(plan: Plan) -> float:
    experiment = plan.experiment
    text = sum(
        Path(file).stat().st_size
        * (_COMPRESSION if file.endswith((".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip")) else 1)
        for file in plan.checksums
    )
    # The best weights lie in two places. Three checkpoints with Adam's state and five more weights come on top.
    training = 4 * parameters(experiment) * (2 * experiment.training.keep_best + 3 * 3 + 5)
    trainings = len(experiment.trained_systems) + len(experiment.feature_models) + len(experiment.trained_guides)
    of_seed = _CORPUS_COPIES_OF_SEED * text + trainings * training
    trials = sum(len(experiment.recipes.points(system)) for system in experiment.trained_systems)
    return _CORPUS_COPIES * text + len(experiment.seeds) * of_seed + trials * training


def _disk_finding(subject: str, folder: Path, needed: float, uncounted: str, setting: str) -> Finding:
    existing = next(path for path in (folder, *folder.parents) if path.exists())
    fix = f"Name another folder with {setting}."
    try:
        # Some cluster file systems have no locks, which are what keeps a second trainer out.
        with tempfile.TemporaryDirectory(dir=existing) as scratch:
            if (descriptor := try_lock(Path(scratch) / "lock")) is not None:
                os.close(descriptor)
    except OSError as error:
        return Finding("problem", subject, f"cannot write and lock a file in {existing}: {error.strerror}. {fix}")
    free = shutil.disk_usage(existing).free
    text = f"{folder} has {free / 1e9:,.1f} GB free, and the run adds about {needed / 1e9:,.1f} GB{uncounted}."
    return Finding("problem", subject, f"{text} {fix}") if free <= needed else Finding("ok", subject, text)
