"""What the Snakefile calls: from Snakemake's command line to jobs, and what happens before and after them."""

import atexit
import logging
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import chdir, contextmanager, suppress
from pathlib import Path
from typing import Any, ClassVar

from sgcl import bundle
from sgcl.config.files.layers import find_experiment
from sgcl.config.systems.sweeps import dotted
from sgcl.errors import UserError
from sgcl.plan.graph import Graph
from sgcl.plan.plan import Plan
from sgcl.plan.planning import make_plan
from sgcl.plan.run_folder import RunFolder, config_key
from sgcl.plan.targets import Selection, within
from sgcl.results import layout
from sgcl.results.records import Job
from sgcl.runtime.gpus import require_visible_gpus, visible_gpus
from sgcl.runtime.logs import LevelFormatter, failure_reason
from sgcl.runtime.model_environment import provide_environment
from sgcl.workflow import driver
from sgcl.workflow.adapter.slurm_plugin import keep_in_job_steps
from sgcl.workflow.adapter.workflow import Snakemake
from sgcl.workflow.events import Event, MessageSender, send
from sgcl.workflow.job_files import JobFiles
from sgcl.workflow.machine_checks import examine_interpreter, gpu_finding
from sgcl.workflow.slurm.commands import POINTERS_AT_START
from sgcl.workflow.slurm.driver import prepare_submission
from sgcl.workflow.slurm.site import fit_rules
from sgcl.workflow.terminal.closing import close
from sgcl.workflow.terminal.preview import announce
from sgcl.workflow.terminal.wording import shown_path

log = logging.getLogger("sgcl")


class Hooks:
    _loaded: ClassVar[dict[str, "Hooks"]] = {}

    @classmethod
    def of(cls, workflow: Any, config: dict[str, Any]) -> "Hooks":
        """Snakemake reads a module's Snakefile again for each `use rule`."""
        snakemake = Snakemake(workflow)
        if snakemake.module not in cls._loaded:
            with _stopping_on_user_error():
                cls._loaded[snakemake.module] = cls(snakemake, config)
        (hooks := cls._loaded[snakemake.module])._snakemake.before_rules()
        return hooks

    def __init__(self, snakemake: Snakemake, config: dict[str, Any]) -> None:
        self._snakemake, self._here, self.is_main = snakemake, Path.cwd(), not snakemake.module
        log.handlers, log.propagate = [terminal := logging.StreamHandler()], False
        terminal.setFormatter(LevelFormatter())
        log.setLevel(logging.INFO)
        if snakemake.has_directory_option and self.is_main:
            raise UserError("--directory is not supported. Use `--config results=DIR`, or `sgcl run --results DIR`.")
        if self.is_main:
            # Snakemake adds `.snakemake/pip-deployments`, which would lie in a results folder that may be anyone's.
            sys.path[:] = filter(os.path.isabs, sys.path)
        frozen = snakemake.config.get(config_key(snakemake.module))
        self._is_plain = not frozen
        self.run_folder = RunFolder.named_by(frozen) if frozen else RunFolder.create(self._make_plan(config))
        self.plan, self.results = self.run_folder.plan(), self.run_folder.results
        self._is_followed = snakemake.is_driver and self.run_folder.events.exists()
        if self._is_followed:
            log.handlers = [sender := MessageSender(self.run_folder.events)]
            sender.setFormatter(LevelFormatter())
        if self._is_plain and not (self.is_main or snakemake.is_dry_run):
            # A module's `onstart` runs only if its host calls it.
            driver.take_over_run(self.plan, snakemake.limits_queued_jobs, self.run_folder)
        self._has_folder = not (self._is_plain and self.is_main) or driver.prepare_if_idle(self.plan, self.run_folder)
        self.job_files = JobFiles(snakemake, self.run_folder, self.plan.experiment.machine)
        if not self.is_main:
            snakemake.put_paths_below(str(shown_path(self.results)))
        if snakemake.limits_queued_jobs:
            # A login node's GPUs must not limit those of a cluster's jobs.
            snakemake.limit_gpus(None)
        if snakemake.is_driver:
            if self.plan.experiment.machine.gpus and (gpus := visible_gpus()):
                snakemake.limit_gpus(len(gpus))
            snakemake.pass_to_jobs(self.run_folder.config_argument(snakemake.module))
        elif "SLURM_JOB_ID" in os.environ:
            keep_in_job_steps(POINTERS_AT_START)
        atexit.register(self._on_exit)

    def _make_plan(self, config: dict[str, Any]) -> Plan:
        demo = bundle.presets()["demo"]
        if self.is_main:
            # Snakemake has read these files too, but as YAML 1.1, and without `extends`.
            return make_plan(self._snakemake.config_files or [demo], list(dotted(self._snakemake.config)))
        base = find_experiment(str(config.get("extends") or demo), self._here)
        files = [base] if "extends" in config or "data" not in config else []
        name = {} if files else {"name": self._snakemake.module}
        try:
            return make_plan(files, [(key, value) for key, value in (name | config).items() if key != "extends"])
        except UserError as error:
            raise UserError(str(error).replace("command line: ", "the module's config: ")) from error

    def targets_named_from_outside(self) -> dict[str, str]:
        """The words of the command line that are paths into the results folder, each with the path within it."""
        words = (word for word in sys.argv[1:] if self.is_main and self._is_plain and "/" in word)
        paths = {word: within(self.results, word, self._here) for word in words}
        self._snakemake.aliases = {word: path for word, path in paths.items() if path not in (str(Path(word)), ".")}
        return self._snakemake.aliases

    def after_rules(self) -> None:
        self._snakemake.note_needs()
        if self._snakemake.is_driver:
            self.run_folder.put_targets(self._snakemake.target_rules)
        with _stopping_on_user_error():
            fit_rules(self._snakemake)

    def on_start(self) -> None:
        snakemake = self._snakemake
        snakemake.let_scheduler_rest()
        pending = list(map(self.run_folder.job, snakemake.pending_jobs))
        self._tell(*(Event("planned", job.name) for job in pending))
        model_jobs = [job for job in pending if layout.ENVIRONMENT in job.after and job.is_recorded]
        with _stopping_on_user_error(cleanup=snakemake.unlock):
            if snakemake.executor == "slurm":
                os.environ.update(POINTERS_AT_START)
            elif any(job.nodes > 1 for job in pending):
                raise UserError("machine.nodes: several nodes need SLURM. Use `--profile`, or `--set machine.nodes=1`.")
            if self._is_plain and self.is_main:
                driver.take_over_run(self.plan, snakemake.executor == "slurm", self.run_folder)
                self._has_folder = True
            if self._is_plain:
                announce(self._selection([path for job in pending for path in job.output_paths]))
            if snakemake.executor == "local" and (gpus := max((job.gpus for job in pending), default=0)):
                self._require_usable_gpus(gpus, pending)
            if snakemake.executor == "slurm" and snakemake.slurm.submitted_jobs:
                prepare_submission(self.plan, snakemake, pending, self._after_attempt)
            if snakemake.executor != "local" and model_jobs:
                # The environment is built here. A job that is given its path never tries to, without a network.
                pinned = model_jobs[0].machine.model_copy(update={"interpreter": str(self._provide_environment())})
                for job in model_jobs:
                    self.run_folder.put(job.model_copy(update={"machine": pinned}))
            self.job_files.keep_outputs(pending)
            self.run_folder.begin()

    def on_success(self) -> None:
        # `sgcl run` does this itself, also when nothing had to be done.
        if self._is_plain and self.is_main:
            targets = [within(self.results, target, self._here) for target in sorted(self._snakemake.targets)]
            with chdir(self._here):
                close(self._selection(targets))

    def on_error(self) -> None:
        if self._is_followed:
            # A job whose output never showed has failed without a word to the logger.
            self._tell(*(Event("failed", name) for name in self._snakemake.failed_jobs))
            return
        for job in map(self.run_folder.job, self._snakemake.failed_jobs):
            log.info(f"error in {job.label}: {failure_reason(self.results / job.log)}\nLog: {self.results / job.log}")

    def _tell(self, *events: Event) -> None:
        if self._is_followed:
            send(self.run_folder.events, *events)

    def _on_exit(self) -> None:
        """Unlike `onerror`, this also runs after Ctrl-C, in a module and within a cluster's job."""
        with suppress(OSError):
            if self._snakemake.has_started and self._has_folder:
                self.job_files.restore_outputs()
            elif self._is_plain:
                self.run_folder.remove()

    def _selection(self, targets: list[str]) -> Selection:
        return Selection(self.plan, targets, Graph(jobs=self.run_folder.jobs(), targets=self.run_folder.targets()))

    def _require_usable_gpus(self, count: int, pending: list[Job]) -> None:
        """An old driver would otherwise show only after hours of text steps."""
        require_visible_gpus(count)
        self._provide_environment()
        abilities = examine_interpreter(self.plan.experiment.machine)
        if (finding := gpu_finding(count, abilities)).level == "problem":
            raise UserError(finding.text)
        if abilities.ctranslate2_fault and any(job.engines_to_try for job in pending):
            raise UserError(abilities.ctranslate2_fault)

    def _provide_environment(self) -> Path:
        experiment = self.plan.experiment
        return provide_environment(
            experiment.machine, self.results, Path(experiment.mirror) if experiment.mirror else None
        )

    def _after_attempt(self, failed: Job, is_resubmitted: bool) -> None:
        if not is_resubmitted:
            self._tell(Event("failed", failed.name))
        elif layout.ENVIRONMENT in failed.after:
            # The cache may be purged during a run of weeks.
            try:
                self._provide_environment()
            except (UserError, OSError) as error:
                log.warning("%s", error)


@contextmanager
def _stopping_on_user_error(cleanup: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Snakemake would wrap any exception in a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        log.error("%s", error)
        cleanup()
        os._exit(2)
