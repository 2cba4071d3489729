"""The rules, the graph and the scheduler."""

from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

from sgcl.runtime.atomic import remove
from sgcl.workflow.adapter.slurm_plugin import SlurmPlugin

_PART, _AWAITED = "sgcl_part", "sgcl_awaited"
_DEFAULT_JOBS_A_SECOND = 100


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
    def failed_jobs(self) -> list[str]:
        return sorted(filter(None, map(self._name, self._workflow.scheduler.failed)))

    @property
    def slurm(self) -> SlurmPlugin:
        return SlurmPlugin(self._workflow, self._name)

    def unlock(self) -> None:
        self._workflow.persistence.cleanup_locks()

    def let_scheduler_rest(self) -> None:
        """Under a limit on the rate of jobs, each finished job adds a wake-up to every second in which others wait.

        That takes a growing share of a core from the trainings. A limit below the default is the user's, and stays.
        """
        limit = self._workflow.scheduler.job_rate_limiter
        if limit and limit.max_jobs >= _DEFAULT_JOBS_A_SECOND * limit.timespan:
            self._workflow.scheduler.job_rate_limiter = None

    def _name(self, job: Any) -> str:
        is_own = not job.is_group() and job.rule.name in self._needs and job.log
        return job_name(self._in_results(job.log[0])) if is_own else ""


def _growing(resource: Any, growth: float, limit: int | None) -> Callable[..., Any]:
    def amount(wildcards: Any, **context: Any) -> Any:
        first = resource.evaluate(wildcards, **context).value
        if not isinstance(first, int):
            return first
        grown = int(first * (1 + growth * (context["attempt"] - 1)))
        return min(grown, limit or grown)

    return amount
