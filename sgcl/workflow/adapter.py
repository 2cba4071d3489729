"""All that sgcl uses of Snakemake and its SLURM plugin beyond the language of a Snakefile.

None of it is their public interface. So their minor versions are pinned, and tests/workflow/test_adapter.py checks
each method. No object of theirs leaves this module.
"""

import gc
import shlex
import signal
import subprocess
from collections.abc import Callable, Mapping
from pathlib import Path
from types import SimpleNamespace
from typing import Any, NamedTuple

from sgcl.errors import UserError
from sgcl.runtime.atomic import remove

# The resource that holds an option of `sbatch` for GPUs, where the plugin cannot word it.
GPU_OPTION = "gpu_option"
_PART, _AWAITED = "sgcl_part", "sgcl_awaited"
_DEFAULT_JOBS_A_SECOND = 100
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


def depending_on_part(folder: str, path: str) -> str:
    """Snakemake knows only the whole of an output folder. This mark on the input tells sgcl which part is read."""
    from snakemake.io import flag

    return flag(folder, _PART, path)


def awaited(files: str | list[str]) -> str | list[str]:
    """Marks inputs whose contents decide nothing, so that their job returns at once if only they have changed.

    `ancient` would not do. Snakemake judges no job after one that must run, and would so miss a stale one.
    """
    from snakemake.io import flag

    return flag(files, _AWAITED)


def job_name(log: str) -> str:
    """A job is named after its log."""
    return log.removeprefix("logs/").removesuffix(".log")


def forget_interruption(results: Path) -> None:
    """Removes the locks and marks that a killed Snakemake leaves. Safe only while it is not running there.

    It would otherwise refuse to go on without options, although sgcl's outputs are never half there.
    """
    for name in ("locks", "incomplete"):
        for path in (results / ".snakemake" / name).glob("*"):
            remove(path)


class Snakemake:
    """The `workflow` of a Snakefile."""

    def __init__(self, workflow: Any) -> None:
        self._workflow, self._prefix, self._needs = workflow, "", dict[str, dict[str, int]]()
        self._earlier_rules: list[Any] = []
        self.aliases: dict[str, str] = {}
        """Other names for files."""
        self.module: str = "" if workflow.modifier.is_main_snakefile() else workflow.modifier.namespace
        self.config: dict[str, Any] = dict(workflow.config_settings.config)
        self.config_files: list[Path] = list(workflow.config_settings.configfiles)
        self.is_driver: bool = workflow.is_main_process
        self.has_directory_option = workflow.overwrite_workdir is not None
        # That is a profile's `jobs`.
        self.limits_queued_jobs = workflow.nodes is not None

    # While the Snakefile is read.

    def pass_to_jobs(self, config_argument: str) -> None:
        """A queued job reads the Snakefile again. It gets this, and not config files that may be edited meanwhile."""
        settings = self._workflow.config_settings
        if not self.module:
            settings.configfiles, settings.config_args = [], []
        settings.config_args = [*settings.config_args, config_argument]

    def put_paths_below(self, folder: str) -> None:
        """A module shares the working folder of its host, and only the host could give it a `prefix`."""
        self._workflow.modifier.path_modifier.prefix = self._prefix = f"{folder}/"

    def before_rules(self) -> None:
        """The rules so far are a host's, or have been fitted to the site already."""
        self._earlier_rules = list(self._workflow.rules)

    def note_needs(self) -> None:
        """Notes what each of sgcl's rules asks for, before a site's way of asking takes its place."""
        names = {"threads": "_cores", "gpus": "gpu", "nodes": "nodes"}
        for rule in self._new_rules:
            amounts = {key: rule.resources.get(name) for key, name in names.items()}
            fixed = {key: amount.value for key, amount in amounts.items() if not amount.is_evaluable()}
            self._needs[rule.name] = {key: value for key, value in fixed.items() if value}

    @property
    def target_rules(self) -> dict[str, list[str]]:
        """The inputs of each rule that runs nothing."""
        return {rule.name: list(map(self._in_results, rule.input)) for rule in self._new_rules if rule.norun}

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
        for rule in self._new_rules:
            needs = self._needs[rule.name]
            rule.resources.update(by_needs(needs.get("gpus", 0), needs.get("nodes", 1)))
            rule.resources.update(self._workflow.resource_settings._parsed_overwrite_resources.get(rule.name, {}))

    def grow_resource(self, name: str, growth: float, limit: int | None, rule_name: str | None = None) -> None:
        """Each attempt of a job asks for `growth` times its first amount more, up to the limit."""
        for rule in [self._workflow.get_rule(rule_name)] if rule_name else self._new_rules:
            if name in rule.resources.keys():  # noqa: SIM118
                rule.resources[name] = _growing(rule.resources[name], growth, limit)

    def keep_in_job_steps(self, variables: Mapping[str, str]) -> None:
        """Within a SLURM job, the plugin removes nearly all SLURM_ variables before it calls `srun`."""
        import snakemake_executor_plugin_slurm_jobstep as jobstep

        def start(call: str, env: dict[str, str], **options: Any) -> subprocess.Popen:
            return subprocess.Popen(call, env={**env, **variables}, **options)

        jobstep.subprocess = SimpleNamespace(Popen=start, PIPE=subprocess.PIPE)

    # While Snakemake builds its graph.

    @property
    def targets(self) -> set[str]:
        return set(map(str, self._workflow.dag_settings.targets))

    @property
    def is_dry_run(self) -> bool:
        return self._workflow.output_settings.dryrun

    @staticmethod
    def ancient(path: str) -> str:
        from snakemake.io import ancient

        return ancient(path)

    def declared_job(self, function: Callable, wildcards: Any) -> dict[str, Any]:
        """What the rule with this input function declares for a job. An input function is told only the wildcards."""
        given, options = dict(wildcards.items()), self._workflow.dag_settings
        rule = next(rule for rule in self._workflow.rules if rule.input.get("settings") is function)
        inputs, outputs = rule.expand_input(given)[0], rule.expand_output(given)[0]
        named = [*map(str, options.forcerun), *(self.targets if options.forcetargets else ())]
        forced = {self.aliases.get(name, name) for name in named}
        return {
            "name": job_name(self._in_results(rule.expand_log(given)[0])),
            "rule": rule.name,
            "step": rule.params.step,
            "inputs": self._by_name(inputs),
            "after": [self._in_results(file) for file in inputs if _AWAITED in file.flags],
            "outputs": self._by_name(outputs),
            "priority": rule.priority,
            "forced": bool(options.forceall or forced & {rule.name, *outputs}),
            **self._needs.get(rule.name, {}),
        }

    def _by_name(self, files: Any) -> dict[str, str | list[str]]:
        named: dict[str, str | list[str]] = {}
        for name, some in files.items():
            is_single = isinstance(some, str)
            read = (file for file in ([some] if is_single else some) if _AWAITED not in file.flags)
            if paths := list(map(self._in_results, read)):
                named[name] = paths[0] if is_single else paths
        return named

    def _in_results(self, file: Any) -> str:
        """A user's own input may lie outside the results folder."""
        path = file.flags.get(_PART) or str(file)
        is_outside = path == file and not path.startswith(self._prefix)
        return str(Path(path).absolute()) if is_outside else path.removeprefix(self._prefix)

    @property
    def _new_rules(self) -> list[Any]:
        return [rule for rule in self._workflow.rules if not any(rule is one for one in self._earlier_rules)]

    # In `onstart` and later.

    @property
    def has_started(self) -> bool:
        return self._workflow.scheduler is not None and not self.is_dry_run

    @property
    def executor(self) -> str:
        return "local" if self._workflow.local_exec else self._workflow.executor_plugin.name

    @property
    def pending_jobs(self) -> list[str]:
        return list(filter(None, map(self._name, self._workflow.dag.needrun_jobs())))

    @property
    def submitted_jobs(self) -> dict[str, dict[str, Any]]:
        """The pending jobs that will go to the cluster, each with its resources."""
        return {name: dict(job.resources.items()) for job in self._remote_jobs if (name := self._name(job))}

    @property
    def failed_jobs(self) -> list[str]:
        return sorted(filter(None, map(self._name, self._workflow.scheduler.failed)))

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
            if name := self._name(job):
                attempt = decide(name)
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

        executor, name = self._slurm, self._name(job)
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

    def _name(self, job: Any) -> str:
        is_own = not job.is_group() and job.rule.name in self._needs and job.log
        return job_name(self._in_results(job.log[0])) if is_own else ""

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
