"""Whether this machine's interpreter, GPUs and cores can run an experiment."""

import json
import subprocess
from typing import Literal, NamedTuple

from sgcl.config.machine import Machine
from sgcl.errors import UserError
from sgcl.plan.makespan import Capacity
from sgcl.runtime.environment_building import obstacle_to_building
from sgcl.runtime.gpus import visible_gpus
from sgcl.runtime.model_environment import interpreter_for, is_built, process_variables
from sgcl.runtime.parallel import available_cores


class Finding(NamedTuple):
    """The outcome of one check of a machine or cluster."""

    level: Literal["ok", "warning", "problem"]
    subject: str
    text: str
    """What was seen and, unless it is ok, the fix."""


class Abilities(NamedTuple):
    versions: dict[str, str]
    cuda: str | None
    gpus: list[str]
    gpu_fault: str
    ctranslate2_fault: str | None = None


def examine_interpreter(machine: Machine) -> Abilities:
    python = interpreter_for(machine)
    variables = process_variables(machine.cache_folder)
    answer = subprocess.run([python, "-m", "sgcl.nmt.self_test"], capture_output=True, text=True, env=variables)
    if answer.returncode:
        reason = "".join(answer.stderr.splitlines()[-1:]) or f"exit status {answer.returncode}"
        fix = "It needs the packages of envs/fairseq.yaml." if machine.interpreter else f"Delete {python.parents[1]}."
        raise UserError(f"{python} cannot run the model steps ({reason}). {fix}")
    return Abilities(**json.loads(answer.stdout.splitlines()[-1]))


def interpreter_findings(machine: Machine, on_cluster: bool) -> list[Finding]:
    if not is_built(machine):
        if obstacle := obstacle_to_building():
            return [Finding("problem", "interpreter", obstacle)]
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


def usable_cores(requested: int | None = None) -> int:
    if requested is not None and requested < 1:
        raise UserError("--cores must be at least 1")
    available = available_cores()
    return min(requested or available, available)


def capacity(cores: int | None, on_cluster: bool) -> Capacity:
    return Capacity() if on_cluster else Capacity(usable_cores(cores), len(visible_gpus()))


def core_finding(machine: Machine, cores: int) -> Finding:
    wanted = machine.threads * max(1, machine.gpus)
    if wanted > cores:
        return Finding("warning", "cores", f"a training asks for {wanted} threads, and gets the {cores} that there are")
    return Finding("ok", "cores", f"{cores}, of which a training takes {wanted}")
