"""All that sgcl uses of Snakemake and its SLURM plugin beyond the language of a Snakefile.

None of it is their public interface. So their minor versions are pinned, and tests/workflow/test_adapter.py checks
each method. No object of theirs leaves this module.
"""

import gc
import shutil
from collections.abc import AsyncIterator, Callable, Mapping
from pathlib import Path
from typing import Any

_DEFAULT_JOBS_A_SECOND = 100
_REROUTING_RESOURCES = {"qos", "cluster", "clusters", "slurm_cluster", "slurm_extra"}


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

    def update_resources(self, by_gpus: Callable[[int], Mapping[str, Any]]) -> None:
        """Adds to each rule's resources. What a profile's `set-resources` says of a rule still holds."""
        for rule in self._workflow.rules:
            gpus = rule.resources.get("gpu")
            rule.resources.update(by_gpus(0 if gpus.is_evaluable() else gpus.value or 0))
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

    # In `onstart` and later.

    @property
    def executor(self) -> str:
        return "local" if self._workflow.local_exec else self._workflow.executor_plugin.name

    @property
    def pending_jobs(self) -> list[str]:
        return [job.wildcards.job for job in self._workflow.dag.needrun_jobs() if job.output]

    @property
    def submitted_jobs(self) -> dict[str, str | None]:
        """The pending jobs that will go to the cluster, each with its partition."""
        jobs = (job for job in self._workflow.dag.needrun_jobs() if not job.is_local)
        return {job.wildcards.job: job.resources.get("slurm_partition") for job in jobs}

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

    def poll_with_squeue(self) -> None:
        self._workflow.executor_settings.status_command = "squeue"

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

    def after_poll(self, find_ended: Callable[[dict[str, str]], dict[str, str]]) -> None:
        """`find_ended` gets the jobs that the plugin takes for active, by SLURM's id, and gives why some have ended."""
        executor, check_active_jobs = self._slurm, self._slurm.check_active_jobs

        async def check_again(submitted: list[Any]) -> AsyncIterator[Any]:
            active = [info async for info in check_active_jobs(submitted)]
            names = {info.external_jobid: "" if info.job.is_group() else info.job.wildcards.job for info in active}
            ended = find_ended(names) if active else {}
            for info in active:
                if reason := ended.get(info.external_jobid):
                    executor.report_job_error(info, msg=reason)
                else:
                    yield info

        executor.check_active_jobs = check_again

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


def main() -> None:
    """`python -m snakemake`, without the garbage collector's work on its imports: a quarter of its start."""
    gc.set_threshold(100_000)
    from snakemake.cli import main as snakemake

    try:
        snakemake()
    finally:
        # Spares the collection at exit.
        gc.freeze()


if __name__ == "__main__":
    main()
