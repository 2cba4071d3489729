"""`sgcl doctor`: what would stop a long run, and what it will cost, found before it starts."""

from argparse import Namespace
from collections.abc import Iterable, Iterator

from sgcl.cli.experiments.options import plan_from
from sgcl.cli.experiments.profiles import Profile, find_profile
from sgcl.config.experiment import Experiment
from sgcl.errors import UserError
from sgcl.plan.foreseen import foreseen
from sgcl.plan.targets import Selection
from sgcl.runtime.model_environment import is_built
from sgcl.workflow.doctor.corpora import examine_corpora
from sgcl.workflow.doctor.disk import disk_findings
from sgcl.workflow.doctor.hours import time_finding
from sgcl.workflow.doctor.memory import memory_finding
from sgcl.workflow.machine_checks import Finding, capacity, core_finding, interpreter_findings, usable_cores
from sgcl.workflow.slurm.checks import checkpoint_finding, cluster_nodes, site_findings
from sgcl.workflow.terminal.wording import hanging


def main(arguments: Namespace) -> int:
    selection, profile = Selection(plan_from(arguments)), find_profile(arguments.profile)
    experiment, on_cluster = selection.plan.experiment, profile.executor != "local"
    machine, cores = experiment.machine, usable_cores(arguments.cores)
    problems = _show([Finding("ok", "settings", f"'{experiment.name}' is valid")])
    problems += _show((corpora := examine_corpora(selection)).findings)
    problems += _show(interpreter_findings(machine, on_cluster))
    problems += _show([] if on_cluster else [core_finding(machine, cores)])
    experiment = foreseen(selection.plan, corpora.set_bytes.get("train"))
    problems += _show([memory_finding(experiment, on_cluster, cores), *disk_findings(selection, corpora.set_bytes)])
    problems += _show(_slurm_findings(foreseen(selection.plan), profile))
    if problems or not (corpora.set_bytes and is_built(machine)):
        _show([Finding("warning", "time", "it can be estimated once the points above are settled.")])
    else:
        problems += _show([time_finding(selection, corpora, capacity(cores, on_cluster))])
    return int(problems > 0)


def _show(findings: Iterable[Finding]) -> int:
    """Returns the number of problems."""
    problems = 0
    for finding in findings:
        print(hanging(f"{finding.level:8} {finding.subject:12} ", finding.text), flush=True)
        problems += finding.level == "problem"
    return problems


def _slurm_findings(experiment: Experiment, profile: Profile) -> Iterator[Finding]:
    if profile.executor != "slurm":
        return
    try:
        nodes = cluster_nodes()
    except UserError as error:
        yield Finding("problem", "SLURM", str(error))
        return
    yield Finding("ok", "SLURM", "the controller answers")
    yield from site_findings(profile.site, experiment, nodes, profile.most_threads)
    yield checkpoint_finding(profile.site, experiment, nodes)
