"""`sgcl doctor`: what would stop a long run, found before it starts."""

from argparse import Namespace

from sgcl.cli.experiment_options import plan_from
from sgcl.cli.profiles import Profile, find_profile
from sgcl.config.experiment import Experiment
from sgcl.errors import UserError
from sgcl.workflow.findings import Finding
from sgcl.workflow.machine_checks import core_finding, disk_findings, interpreter_findings
from sgcl.workflow.memory_check import memory_finding
from sgcl.workflow.slurm.checks import account_finding, checkpoint_finding, cluster_nodes, site_findings


def main(arguments: Namespace) -> int:
    plan, profile = plan_from(arguments), find_profile(arguments.profile)
    experiment, on_cluster = plan.experiment, profile.executor != "local"
    findings = [
        Finding("ok", "settings", f"'{experiment.name}' is valid"),
        *interpreter_findings(experiment.machine, on_cluster),
        *([] if on_cluster else [core_finding(experiment.machine)]),
        memory_finding(experiment, on_cluster),
        *disk_findings(plan),
        *_slurm_findings(experiment, profile),
    ]
    for finding in findings:
        print(f"{finding.level:8} {finding.subject:14} {finding.text}")
    return int(any(finding.level == "problem" for finding in findings))


def _slurm_findings(experiment: Experiment, profile: Profile) -> list[Finding]:
    if profile.executor != "slurm":
        return [Finding("ok", "SLURM", "this profile does not use it. `--profile slurm` checks a cluster.")]
    try:
        nodes = cluster_nodes()
    except UserError as error:
        return [Finding("problem", "SLURM", str(error))]
    return [
        Finding("ok", "SLURM", "the controller answers"),
        *site_findings(profile.site, experiment, nodes, profile.most_threads),
        account_finding(profile.site),
        checkpoint_finding(profile.site, experiment, nodes),
    ]
