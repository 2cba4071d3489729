"""Whether a cluster can run what a profile and an experiment will ask of it."""

import re
import shlex
import shutil
from collections.abc import Iterator
from typing import NamedTuple

from sgcl.config.experiment import Experiment
from sgcl.errors import UserError, suggestion
from sgcl.plan.resources import training_memory
from sgcl.workflow.machine_checks import Finding
from sgcl.workflow.slurm import accounting
from sgcl.workflow.slurm.commands import SlurmError, ask, is_configured, sbatch
from sgcl.workflow.slurm.refusals import may_pass
from sgcl.workflow.slurm.site import Route, Site

_COMMANDS = ("sbatch", "srun", "squeue", "scancel", "sinfo", "scontrol")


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
    except SlurmError as error:
        raise UserError(f"SLURM's controller does not answer ({error}). Try `scontrol ping`.") from error
    return [_parse_nodes(row) for row in rows if row.count("|") == 5]


def site_findings(site: Site, experiment: Experiment, nodes: list[Nodes], most_threads: int | None) -> list[Finding]:
    """For `doctor`. A run tries the very requests that it will make."""
    findings, machine = partition_findings(site, experiment, nodes, most_threads), experiment.machine
    if any(finding.level == "problem" for finding in findings):
        return findings
    for route in dict.fromkeys(map(site.route, (0, machine.gpus))):
        minutes, limiter = time_limit(site, route, nodes)
        findings.append(Finding("ok", "time limit", f"jobs ask for up to {minutes} minutes, the limit of {limiter}"))
    requests = {
        "a text job": _options(site, nodes, 0, 1),
        "a training": _options(site, nodes, machine.gpus, machine.nodes) + f" --mem={training_memory(experiment)}",
    }
    return [*findings, *(trial_finding(job, options) for job, options in requests.items())]


def partition_findings(
    site: Site, experiment: Experiment, nodes: list[Nodes], most_threads: int | None
) -> list[Finding]:
    """`sbatch --test-only` gives the same answer for nodes that are too small as for nodes that are being repaired."""
    machine = experiment.machine
    cpus = {"text_threads": machine.text_threads, "threads": machine.threads * max(1, machine.gpus)}
    cpus = {key: min(count, most_threads or count) for key, count in cpus.items()}
    findings = []
    for gpus in sorted({0, machine.gpus}):
        subject = "GPU partition" if gpus else "partition"
        try:
            chosen = _nodes_of(site.route(gpus).partition, "gpu_partition" if gpus else "slurm_partition", nodes)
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
    return findings


def trial_finding(job: str, options: str) -> Finding:
    """Asks the site itself, with its accounts, limits and filters. Nothing is submitted."""
    try:
        sbatch(f"--test-only {options} --wrap=true")
    except SlurmError as error:
        if may_pass(error.words) or "node configuration is not available" in error.words:
            return Finding("warning", "sbatch", f"SLURM would not take {job} just now: {error.words}")
        return Finding("problem", "sbatch", f"SLURM refuses {job}: {error.words}. It asks for: {options}")
    return Finding("ok", "sbatch", f"SLURM would take {job}")


def time_limit(site: Site, route: Route, nodes: list[Nodes]) -> tuple[int, str]:
    """The most minutes that a job may ask for, and who says so. SLURM accepts more, and leaves the job pending."""
    default = [group.partition for group in nodes if group.is_default]
    names = route.partition.split(",") if route.partition else default
    limits: dict[str, float] = {"the profile": site.time_limit_minutes}
    limits |= {f"the partition '{group.partition}'": group.minutes for group in nodes if group.partition in names}
    limiter, minutes = min((limits | accounting.time_limits(route, names)).items(), key=lambda limit: limit[1])
    return int(minutes), limiter


def checkpoint_finding(site: Site, experiment: Experiment, nodes: list[Nodes]) -> Finding:
    interval = experiment.machine.checkpoint_minutes
    limit, _ = time_limit(site, site.route(experiment.machine.gpus), nodes)
    text = f"every {interval:g} minutes, in jobs of up to {limit}"
    fix = f"Use `--set machine.checkpoint_minutes={limit / 10:g}`, or a longer time limit."
    if interval >= limit:
        return Finding("problem", "checkpoints", f"a training may never advance with a checkpoint {text}. {fix}")
    if interval > limit / 4:
        return Finding("warning", "checkpoints", f"a time-out loses much work with a checkpoint {text}. {fix}")
    return Finding("ok", "checkpoints", text)


def _options(site: Site, nodes: list[Nodes], gpus: int, node_count: int) -> str:
    route = site.route(gpus)
    given = route._asdict() | {"constraint": gpus and site.gpu_constraint, "nodes": node_count}
    given["time"] = time_limit(site, route, nodes)[0]
    words = [f"--{name}={value}" for name, value in given.items() if value]
    return shlex.join([*words, *[site.gpu_option(gpus, node_count)] * bool(gpus)])


def _parse_nodes(row: str) -> Nodes:
    name, state, limit, cpus, memory, resources = row.split("|")
    gpus = {model: int(count) for model, count in re.findall(r"(?:^|,)gpu:(?:([^:,(]+):)?(\d+)(?=[,(]|$)", resources)}
    cpu_count, megabytes = (int(size.rstrip("+") or 0) for size in (cpus, memory))
    minutes = accounting.in_minutes(limit)
    return Nodes(name.rstrip("*"), name.endswith("*"), state == "up", minutes, cpu_count, megabytes, gpus)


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
