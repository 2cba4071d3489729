"""All that sgcl uses of Snakemake and its SLURM plugin beyond the language of a Snakefile.

None of it is their public interface. So their minor versions are pinned, and tests/workflow/test_adapter.py checks
each method. No object of theirs leaves this module.
"""

import gc
import shlex
import shutil
import signal
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from sgcl.errors import UserError

# The resource that holds an option of `sbatch` for GPUs, where the plugin cannot word it.
GPU_OPTION = "gpu_option"
_DEFAULT_JOBS_A_SECOND = 100
_DEFAULT_POLL_SECONDS = 40
_REROUTING_RESOURCES = {"qos", "cluster", "clusters", "slurm_cluster", "slurm_extra"}


class Submission(NamedTuple):
    """One attempt of a job, ready for `sbatch`."""

    job: str
    """Empty for a group of jobs."""
    comment: str
    """It tells this job from the run's others in the queue."""
    options: str
    script: str | None
    """For standard input, where the options do not hold the command."""
    log: Path
    """SLURM's own, with `%j` for the job's number."""
    marks: list[Path]
    succeed: Callable[[], None]
    fail: Callable[[str], None]


def forget_jobs(results: Path) -> None:
    """Removes Snakemake's locks and its notes on earlier jobs. Safe only while it is not running there."""
    for name in ("locks", "incomplete", "metadata"):
        shutil.rmtree(results / ".snakemake" / name, ignore_errors=True)


class Snakemake:
    """The `workflow` of a Snakefile. Jobs go by their wildcard `job`."""

    def __init__(self, workflow: Any) -> None:
        self._workflow = workflow
        self.config: dict[str, Any] = dict(workflow.config_settings.config)
        self.config_files: list[Path] = list(workflow.config_settings.configfiles)
        self.is_driver: bool = workflow.is_main_process
        self.has_directory_option = workflow.overwrite_workdir is not None
        # That is a profile's `jobs`.
        self.limits_queued_jobs = workflow.nodes is not None

    # While the Snakefile is read.

    def pass_to_jobs(self, config_argument: str) -> None:
        """A queued job gets this in place of the user's config files and options."""
        settings = self._workflow.config_settings
        settings.configfiles, settings.config_args = [], [config_argument]

    def limit_gpus(self, count: int | None) -> None:
        """Unless the user has set a limit."""
        if "gpu" not in self._workflow.global_resources.keys():  # noqa: SIM118
            self._workflow.register_resource("gpu", count)

    @property
    def default_resources(self) -> dict[str, Any]:
        return {key: value.raw for key, value in self._workflow.resource_settings._parsed_default_resources.items()}

    @property
    def limited_resources(self) -> list[str]:
        return list(self._workflow.global_resources.keys())

    def update_resources(self, by_needs: Callable[[int, int], Mapping[str, Any]]) -> None:
        """Adds to each rule's resources, by its GPUs and nodes. What a profile's `set-resources` says still holds."""
        for rule in self._workflow.rules:
            gpus, nodes = (0 if one.is_evaluable() else one.value for one in map(rule.resources.get, ("gpu", "nodes")))
            rule.resources.update(by_needs(gpus or 0, nodes or 1))
            rule.resources.update(self._workflow.resource_settings._parsed_overwrite_resources.get(rule.name, {}))

    def grow_resource(self, name: str, growth: float, limit: int | None, rule_name: str | None = None) -> None:
        """Each attempt of a job asks for `growth` times its first amount more, up to the limit."""
        for rule in self._workflow.rules:
            if rule_name in (None, rule.name) and name in rule.resources.keys():  # noqa: SIM118
                rule.resources[name] = _growing(rule.resources[name], growth, limit)

    def before_graph(self, choose: Callable[[list[str], list[str] | None], Callable[[str], list[str]]]) -> None:
        """Snakemake shows its targets only after the Snakefile. It then builds the rule `all` in their place.

        `choose` gets the targets, and the names that are forced or None if all are. It returns a function from a name
        on the command line, such as that after `--until`, to Snakemake's files.
        """
        prepare = self._workflow._prepare_dag

        def choose_and_prepare(*arguments: Any, **options: Any) -> None:
            settings = self._workflow.dag_settings
            targets = sorted(map(str, settings.targets))
            forced = [*map(str, settings.forcerun), *(targets or ["all"]) * settings.forcetargets]
            translate = choose(targets, None if settings.forceall else forced)
            given = {"forcerun": forced, "until": settings.until, "omit_from": settings.omit_from}
            for option, names in given.items():
                setattr(settings, option, frozenset(file for name in names for file in translate(str(name))))
            settings.targets = frozenset(["all"])
            prepare(*arguments, **options)

        self._workflow._prepare_dag = choose_and_prepare

    def keep_in_job_steps(self, variables: Mapping[str, str]) -> None:
        """Within a SLURM job, the plugin removes nearly all SLURM_ variables before it calls `srun`."""
        import snakemake_executor_plugin_slurm_jobstep as jobstep

        def start(call: str, env: dict[str, str], **options: Any) -> subprocess.Popen:
            return subprocess.Popen(call, env={**env, **variables}, **options)

        jobstep.subprocess = SimpleNamespace(Popen=start, PIPE=subprocess.PIPE)

    # In `onstart` and later.

    @property
    def executor(self) -> str:
        return "local" if self._workflow.local_exec else self._workflow.executor_plugin.name

    @property
    def pending_jobs(self) -> list[str]:
        return [job.wildcards.job for job in self._workflow.dag.needrun_jobs() if job.output]

    @property
    def submitted_jobs(self) -> dict[str, dict[str, Any]]:
        """The pending jobs that will go to the cluster, each with its resources."""
        return {job.wildcards.job: dict(job.resources.items()) for job in self._remote_jobs}

    @property
    def failed_jobs(self) -> list[str]:
        return sorted(job.wildcards.job for job in self._workflow.scheduler.failed)

    @property
    def most_threads(self) -> int | None:
        return self._workflow.resource_settings.max_threads or self._workflow.resource_settings.cores

    @property
    def has_rerouted_jobs(self) -> bool:
        """Whether the profile makes jobs ask for other things than the rules and the site say."""
        settings, options = self._workflow.resource_settings, self._workflow.executor_settings
        changed = settings.overwrite_resources or settings.overwrite_threads or options.qos or options.partition_config
        return bool(changed or _REROUTING_RESOURCES & self.default_resources.keys())

    def unlock(self) -> None:
        self._workflow.persistence.cleanup_locks()

    def let_scheduler_rest(self) -> None:
        """Under a limit on the rate of jobs, each finished job adds a wake-up to every second in which others wait.

        That takes a growing share of a core from the trainings. A limit below the default is the user's, and stays.
        """
        limit = self._workflow.scheduler.job_rate_limiter
        if limit and limit.max_jobs >= _DEFAULT_JOBS_A_SECOND * limit.timespan:
            self._workflow.scheduler.job_rate_limiter = None

    # With the SLURM plugin.

    @property
    def slurm_job_name(self) -> str:
        """All jobs of this run share it."""
        return self._slurm.run_uuid

    @slurm_job_name.setter
    def slurm_job_name(self, name: str) -> None:
        self._slurm.run_uuid = name

    @property
    def poll_seconds(self) -> float:
        return self._workflow.executor_settings.init_seconds_before_status_checks or _DEFAULT_POLL_SECONDS

    @property
    def forced_qos(self) -> str | None:
        """`--slurm-qos` overrides that of each job."""
        return self._workflow.executor_settings.qos

    @property
    def keeps_slurm_logs(self) -> bool:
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
        handle_job_error = self._slurm.handle_job_error

        def handle_and_decide(job: Any) -> None:
            handle_job_error(job)
            if not job.is_group():
                attempt = decide(job.wildcards.job)
                # The scheduler next adds one to the job's attempt, and compares that with its rule's retries.
                job.attempt, job.rule.restart_times = (attempt or 1) - 1, attempt or -1

        self._slurm.handle_job_error = handle_and_decide

    def submit_through(self, submit: Callable[[Submission], None], cancel: Callable[[], None]) -> None:
        """The plugin then only words each request. It would forget all jobs in an outage, and hide each refusal."""

        def run_jobs(jobs: list[Any]) -> None:
            for job in jobs:
                self._slurm.run_job_pre(job)
                submit(self._submission(job))

        self._slurm.run_jobs, self._slurm.cancel_jobs = run_jobs, lambda _: cancel()

    def abort(self, error: Exception) -> None:
        """Ends the run from another thread, and leaves its jobs in the queue."""
        self._workflow.scheduler.executor_error_callback(error)

    def _submission(self, job: Any) -> Submission:
        from snakemake_interface_executor_plugins.executors.base import SubmittedJobInfo

        executor, name = self._slurm, "" if job.is_group() else job.wildcards.job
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
            marks=[Path(file) for file in job.output],
            succeed=lambda: executor.report_job_success(SubmittedJobInfo(job)),
            fail=lambda reason: executor.report_job_error(SubmittedJobInfo(job), msg=f"{reason} "),
        )

    def _sbatch_options(self, job: Any, comment: str, log: Path) -> str:
        from snakemake_executor_plugin_slurm import get_submit_command, set_gres_string, validate_slurm_extra
        from snakemake_interface_common.exceptions import WorkflowError

        executor, settings = self._slurm, self._workflow.executor_settings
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
    def _slurm(self) -> Any:
        return self._workflow.scheduler._executor


def _growing(resource: Any, growth: float, limit: int | None) -> Callable[..., Any]:
    def amount(wildcards: Any, **context: Any) -> Any:
        first = resource.evaluate(wildcards, **context).value
        if not isinstance(first, int):
            return first
        grown = int(first * (1 + growth * (context["attempt"] - 1)))
        return min(grown, limit or grown)

    return amount


def _interrupt_once(*_: object) -> None:
    """Ctrl-C comes from the terminal and from `sgcl run`. The second must not cut short the cancelling of jobs."""
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    raise KeyboardInterrupt


def main() -> None:
    """`python -m snakemake`, with sgcl's logger plugin."""
    # Collecting garbage among its imports would take a quarter of its start.
    gc.set_threshold(100_000)
    from snakemake.cli import main as snakemake

    from sgcl.workflow import logger_plugin

    logger_plugin.register()
    if signal.getsignal(signal.SIGINT) != signal.SIG_IGN:
        signal.signal(signal.SIGINT, _interrupt_once)
    try:
        snakemake()
    finally:
        # Spares the collection at exit.
        gc.freeze()


if __name__ == "__main__":
    main()
