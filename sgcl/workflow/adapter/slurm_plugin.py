"""The SLURM executor, and its second plugin that runs within a job."""

import shlex
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from sgcl.errors import UserError

# The resource that holds an option of `sbatch` for GPUs, where the plugin cannot word it.
GPU_OPTION = "gpu_option"
_DEFAULT_POLL_SECONDS = 40
_REROUTING_RESOURCES = {"qos", "cluster", "clusters", "slurm_cluster", "slurm_extra"}


class Submission(NamedTuple):
    """One attempt of a job, ready for `sbatch`."""

    job: str
    """Empty for a group of jobs, and for a job of a user's own rule."""
    comment: str
    """It tells this job from the run's others in the queue."""
    options: str
    script: str | None
    """For standard input, where the options do not hold the command."""
    log: Path
    """SLURM's own, with `%j` for the job's number."""
    succeed: Callable[[], None]
    fail: Callable[[str], None]


def keep_in_job_steps(variables: Mapping[str, str]) -> None:
    """Within a SLURM job, the plugin removes nearly all SLURM_ variables before it calls `srun`."""
    import snakemake_executor_plugin_slurm_jobstep as jobstep

    def start(call: str, env: dict[str, str], **options: Any) -> subprocess.Popen:
        return subprocess.Popen(call, env={**env, **variables}, **options)

    jobstep.subprocess = SimpleNamespace(Popen=start, PIPE=subprocess.PIPE)


class SlurmPlugin:
    """For `onstart` and later. `name` gives sgcl's name for a job of Snakemake's, if it has one."""

    def __init__(self, workflow: Any, name: Callable[[Any], str]) -> None:
        self._workflow, self._name = workflow, name

    @property
    def submitted_jobs(self) -> dict[str, dict[str, Any]]:
        """The pending jobs that will go to the cluster, each with its resources."""
        return {name: dict(job.resources.items()) for job in self._remote_jobs if (name := self._name(job))}

    @property
    def most_threads(self) -> int | None:
        return self._workflow.resource_settings.max_threads or self._workflow.resource_settings.cores

    @property
    def has_rerouted_jobs(self) -> bool:
        """Whether the profile makes jobs ask for other things than the rules and the site say."""
        settings, options = self._workflow.resource_settings, self._workflow.executor_settings
        changed = settings.overwrite_resources or settings.overwrite_threads or options.qos or options.partition_config
        return bool(changed or _REROUTING_RESOURCES & set(settings._parsed_default_resources.keys()))

    @property
    def job_name(self) -> str:
        """All jobs of this run share it."""
        return self._executor.run_uuid

    @job_name.setter
    def job_name(self, name: str) -> None:
        self._executor.run_uuid = name

    @property
    def poll_seconds(self) -> float:
        return self._workflow.executor_settings.init_seconds_before_status_checks or _DEFAULT_POLL_SECONDS

    @property
    def forced_qos(self) -> str | None:
        """`--slurm-qos` overrides that of each job."""
        return self._workflow.executor_settings.qos

    @property
    def keeps_logs(self) -> bool:
        return self._workflow.executor_settings.keep_successful_logs

    @property
    def trial_options(self) -> dict[str, str]:
        """The options of `sbatch` for one job of each rule that will go to the cluster, without the command."""
        jobs = {job.rule.name: job for job in self._remote_jobs}
        for job in jobs.values():
            job.reset_params_and_resources()
        return {rule: self._sbatch_options(job, "trial", Path("/dev/null")) for rule, job in jobs.items()}

    def after_failure(self, decide: Callable[[str], int | None]) -> None:
        """`decide` gets a failed job, and gives the number of its next attempt, or None to give it up."""
        handle_job_error = self._executor.handle_job_error

        def handle_and_decide(job: Any) -> None:
            handle_job_error(job)
            if name := self._name(job):
                attempt = decide(name)
                # The scheduler next adds one to the job's attempt, and compares that with its rule's retries.
                job.attempt, job.rule.restart_times = (attempt or 1) - 1, attempt or -1

        self._executor.handle_job_error = handle_and_decide

    def submit_through(self, submit: Callable[[Submission], None], cancel: Callable[[], None]) -> None:
        """The plugin then only words each request. It would forget all jobs in an outage, and hide each refusal."""

        def run_jobs(jobs: list[Any]) -> None:
            for job in jobs:
                self._executor.run_job_pre(job)
                submit(self._submission(job))

        self._executor.run_jobs, self._executor.cancel_jobs = run_jobs, lambda _: cancel()

    def abort(self, error: Exception) -> None:
        """Ends the run from another thread, and leaves its jobs in the queue."""
        self._workflow.scheduler.executor_error_callback(error)

    def _submission(self, job: Any) -> Submission:
        from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

        executor, name = self._executor, self._name(job)
        stage, flat_name = (f"rule_{job.name}", name.replace("/", "_")) if name else ("group", str(job.jobid))
        comment, log = f"{stage}_wildcards_{flat_name}", executor.slurm_logdir / stage / flat_name / "%j.log"
        command, as_script = executor.format_job_exec(job), self._workflow.executor_settings.pass_command_as_script
        ending = " /dev/stdin" if as_script else f" --wrap={shlex.quote(command)}"
        return Submission(
            job=name,
            comment=comment,
            options=self._sbatch_options(job, comment, log) + ending,
            script=f"#!/bin/sh\n{command}\n" if as_script else None,
            log=log,
            succeed=lambda: executor.report_job_success(SubmittedJobInfo(job)),
            fail=lambda reason: executor.report_job_error(SubmittedJobInfo(job), msg=f"{reason} "),
        )

    def _sbatch_options(self, job: Any, comment: str, log: Path) -> str:
        from snakemake_executor_plugin_slurm import get_submit_command, set_gres_string, validate_slurm_extra
        from snakemake_interface_common.exceptions import WorkflowError

        executor, settings = self._executor, self._workflow.executor_settings
        # The plugin would look the account up for each job, which fails while the accounting is away.
        accounts = str(job.resources.get("slurm_account") or "").replace(",", " ").split()
        try:
            validate_slurm_extra(job)
            parameters = {
                "run_uuid": executor.run_uuid,
                "slurm_logfile": log,
                "comment_str": comment,
                "account": f"-A {shlex.quote(accounts[0])}" if accounts else "",
                "partition": executor.get_partition_arg(job),
                "workdir": self._workflow.workdir_init,
            }
            call = get_submit_command(job, parameters, settings, executor._failed_nodes) + set_gres_string(job)
        except WorkflowError as error:
            raise UserError(f"the profile does not fit the rule {job.name}: {error}") from error
        return f"{call.removeprefix('sbatch ')} {job.resources.get(GPU_OPTION) or ''}".strip()

    @property
    def _remote_jobs(self) -> list[Any]:
        return [job for job in self._workflow.dag.needrun_jobs() if not job.is_local]

    @property
    def _executor(self) -> Any:
        return self._workflow.scheduler._executor
