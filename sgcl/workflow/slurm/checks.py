"""Whether a cluster can run what a profile and an experiment will ask of it."""

import getpass
import re
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from sgcl.config.experiment import Experiment
from sgcl.errors import UserError, suggestion
from sgcl.plan.resources import training_memory
from sgcl.workflow.findings import Finding
from sgcl.workflow.slurm.commands import ask, is_configured
from sgcl.workflow.slurm.site import Site

_COMMANDS = ("sbatch", "srun", "squeue", "scancel", "sinfo", "scontrol", "sacct")


class Nodes(NamedTuple):
    """Alike nodes of one partition."""

    partition: str
    is_default: bool
    is_up: bool
    minutes: float
    cpus: int
    memory: int
    gpus: dict[str, int]
    """By model. The empty name stands for GPUs without one."""


def cluster_nodes() -> list[Nodes]:
    if missing := [command for command in _COMMANDS if not shutil.which(command)]:
        raise UserError(
            f"SLURM's commands are not on PATH: {', '.join(missing)}. "
            "Run this on a cluster's login node, or use `--profile local`."
        )
    if not is_configured():
        raise UserError(
            "SLURM's commands are installed, but no slurm.conf was found. On a cluster, `scontrol show config` "
            "shows what to export: SLURM_CONF, or SLURM_CONF_SERVER with the SlurmctldHost if there is no such file."
        )
    try:
        rows = ask("sinfo", "--all", "--exact", "--noheader", "--format=%P|%a|%l|%c|%m|%G")
    except UserError as error:
        raise UserError(f"SLURM's controller does not answer ({error}). Try `scontrol ping`.") from error
    return [_parse_nodes(row) for row in rows if row.count("|") == 5]


def site_findings(site: Site, experiment: Experiment, nodes: list[Nodes], most_threads: int | None) -> list[Finding]:
    machine = experiment.machine
    cpus = {"text_threads": machine.text_threads, "threads": machine.threads * max(1, machine.gpus)}
    cpus = {key: min(count, most_threads or count) for key, count in cpus.items()}
    findings = []
    for gpus in sorted({0, machine.gpus}):
        subject = "GPU partition" if gpus else "partition"
        try:
            chosen = _nodes_of(site.partition(gpus), "gpu_partition" if gpus else "slurm_partition", nodes)
        except UserError as error:
            findings.append(Finding("problem", subject, str(error)))
            continue
        name = ",".join(dict.fromkeys(group.partition for group in chosen))
        faults: list[str] = []
        if not gpus:
            faults += _cpu_faults(cpus["text_threads"], "text_threads", chosen)
        if gpus == machine.gpus:
            faults += _cpu_faults(cpus["threads"], "threads", chosen)
            faults += _memory_faults(training_memory(experiment), chosen)
            faults += _gpu_faults(site, gpus, chosen, nodes)
        findings += [Finding("problem", subject, f"'{name}' {fault}") for fault in faults]
        if not any(group.is_up for group in chosen):
            findings.append(Finding("warning", subject, f"'{name}' is not up, so jobs must wait. See `sinfo`."))
        elif not faults:
            offered = f"{gpus} GPU(s) on one node, " if gpus else ""
            findings.append(Finding("ok", subject, f"'{name}' has {offered}enough CPUs and enough memory"))
        if (allowed := minutes_allowed(site, site.partition(gpus), nodes)) < site.time_limit_minutes:
            text = f"'{name}' allows {allowed} minutes, so its jobs ask for no more, whatever `time_limit_minutes` says"
            findings.append(Finding("ok", "time limit", text))
        else:
            findings.append(Finding("ok", "time limit", f"'{name}' allows the profile's {allowed} minutes"))
    return findings


def minutes_allowed(site: Site, partitions: str | None, nodes: list[Nodes]) -> int:
    """SLURM accepts a job that exceeds its partition's limit, and leaves it pending for ever."""
    names = partitions.split(",") if partitions else [group.partition for group in nodes if group.is_default]
    return int(min([site.time_limit_minutes, *(group.minutes for group in nodes if group.partition in names)]))


def checkpoint_finding(site: Site, experiment: Experiment, nodes: list[Nodes]) -> Finding:
    interval = experiment.machine.checkpoint_minutes
    limit = minutes_allowed(site, site.partition(experiment.machine.gpus), nodes)
    text = f"every {interval:g} minutes, in jobs of up to {limit}"
    fix = f"Use `--set machine.checkpoint_minutes={limit / 10:g}`, or a longer time limit."
    if interval >= limit:
        return Finding("problem", "checkpoints", f"a training may never advance with a checkpoint {text}. {fix}")
    if interval > limit / 4:
        return Finding("warning", "checkpoints", f"a time-out loses much work with a checkpoint {text}. {fix}")
    return Finding("ok", "checkpoints", text)


def account_finding(site: Site) -> Finding:
    if not site.slurm_account:
        return Finding("ok", "account", "the profile names none, so jobs take your default")
    try:
        accounts = _own_accounts()
    except UserError as error:
        fix = "Snakemake submits nothing under an account that it cannot look up: leave `slurm_account` empty."
        return Finding("problem", "account", f"{error}. {fix}")
    if not accounts:
        return Finding("warning", "account", f"SLURM lists no account of yours. Check '{site.slurm_account}' yourself.")
    if site.slurm_account.lower() not in accounts:
        hint = suggestion(site.slurm_account, accounts)
        return Finding("problem", "account", f"`slurm_account`: '{site.slurm_account}' is not yours.{hint}")
    return Finding("ok", "account", site.slurm_account)


def _own_accounts() -> list[str]:
    """From the same two sources as the plugin."""
    try:
        rows = ask("sacctmgr", "-n", "-s", "list", "user", getpass.getuser(), "format=account%256")
    except UserError:
        rows = []
    rows = rows or ask("sshare", "-U", "--format", "Account%256", "--noheader")
    return sorted({row.strip().lower() for row in rows} - {""})


def _parse_nodes(row: str) -> Nodes:
    name, state, limit, cpus, memory, resources = row.split("|")
    gpus = {model: int(count) for model, count in re.findall(r"(?:^|,)gpu:(?:([^:,(]+):)?(\d+)(?=[,(]|$)", resources)}
    cpu_count, megabytes = (int(size.rstrip("+") or 0) for size in (cpus, memory))
    return Nodes(name.rstrip("*"), name.endswith("*"), state == "up", _minutes(limit), cpu_count, megabytes, gpus)


def _minutes(limit: str) -> float:
    if not (match := re.fullmatch(r"(?:(\d+)-)?(?:(\d+):)?(\d+):\d+", limit)):
        return float("inf")
    days, hours, minutes = (int(part or 0) for part in match.groups())
    return (days * 24 + hours) * 60 + minutes


def _nodes_of(partitions: str | None, key: str, nodes: list[Nodes]) -> list[Nodes]:
    known = list(dict.fromkeys(group.partition for group in nodes))
    if partitions is None:
        if not (default := [group for group in nodes if group.is_default]):
            raise UserError(f"the cluster has no default. Set `{key}` in the profile to one of: {', '.join(known)}.")
        return default
    for name in partitions.split(","):
        if name not in known:
            raise UserError(f"the profile names '{name}', which the cluster lacks.{suggestion(name, known)}")
    return [group for group in nodes if group.partition in partitions.split(",")]


def _cpu_faults(needed: int, setting: str, chosen: list[Nodes]) -> Iterator[str]:
    if needed > (most := max(group.cpus for group in chosen)):
        yield f"has at most {most} CPUs on a node, and a job needs {needed}. Lower `machine.{setting}`."


def _memory_faults(needed: int, chosen: list[Nodes]) -> Iterator[str]:
    if needed > (most := max(group.memory for group in chosen)):
        yield f"has at most {most:,} MB on a node, and a training asks for {needed:,}. Name another in the profile."


def _gpu_faults(site: Site, needed: int, chosen: list[Nodes], nodes: list[Nodes]) -> Iterator[str]:
    if not needed:
        return
    models = sorted({model for group in chosen for model in group.gpus})
    if not models:
        others = ", ".join(dict.fromkeys(group.partition for group in nodes if group.gpus))
        yield "has no GPUs. " + (f"Set `gpu_partition` to one of: {others}." if others else "Set `machine.gpus` to 0.")
    elif site.gpu_model and site.gpu_model not in models:
        hint = suggestion(site.gpu_model, filter(None, models)) or " Leave `gpu_model` empty."
        yield f"has no `gpu_model` '{site.gpu_model}'.{hint}"
    else:
        counts = (group.gpus.get(site.gpu_model, 0) if site.gpu_model else sum(group.gpus.values()) for group in chosen)
        if needed > (most := max(counts)):
            yield f"has at most {most} such GPU(s) on a node, and a training needs {needed}. Lower `machine.gpus`."
