"""What the Snakefile calls: from Snakemake's command line to jobs, and what happens before and after them."""

import logging
import os
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sgcl import bundle
from sgcl.config.systems.sweeps import dotted
from sgcl.errors import UserError
from sgcl.plan.jobs.training import STEP as TRAINING
from sgcl.plan.planning import make_plan
from sgcl.plan.resources import Amount, amount_for, needs_by_rule
from sgcl.plan.targets import Selection, within
from sgcl.results import layout
from sgcl.results.records import Job
from sgcl.runtime.gpus import require_visible_gpus, visible_gpus
from sgcl.runtime.logs import LevelFormatter, failure_reason
from sgcl.runtime.model_environment import provide_environment
from sgcl.workflow import driver
from sgcl.workflow.adapter import Snakemake
from sgcl.workflow.events import Event, MessageSender, send
from sgcl.workflow.machine_checks import examine_interpreter, gpu_finding
from sgcl.workflow.run_folder import CONFIG_KEY, RunFolder
from sgcl.workflow.slurm.commands import pointers
from sgcl.workflow.slurm.driver import prepare_submission
from sgcl.workflow.slurm.site import fit_rules
from sgcl.workflow.terminal.closing import close
from sgcl.workflow.terminal.preview import announce

log = logging.getLogger("sgcl")


class Hooks:
    def __init__(self, workflow: Any) -> None:
        self._snakemake = snakemake = Snakemake(workflow)
        self._is_plain = CONFIG_KEY not in snakemake.config
        self._here, self._marks = Path.cwd(), dict[str | None, list[str]]()
        log.handlers, log.propagate = [terminal := logging.StreamHandler()], False
        terminal.setFormatter(LevelFormatter())
        log.setLevel(logging.INFO)
        with _stopping_on_user_error():
            if snakemake.has_directory_option:
                raise UserError(
                    "--directory is not supported. Use `--config results=DIR`, or `sgcl run --results DIR`."
                )
            if self._is_plain:
                # Snakemake has read these files too, but as YAML 1.1, and without `extends`.
                files = snakemake.config_files or [bundle.presets()["demo"]]
                self.run_folder = RunFolder.create(make_plan(files, list(dotted(snakemake.config))))
            else:
                self.run_folder = RunFolder.named_by(snakemake.config[CONFIG_KEY])
        self._is_followed = snakemake.is_driver and self.run_folder.events.exists()
        if self._is_followed:
            log.handlers = [sender := MessageSender(self.run_folder.events)]
            sender.setFormatter(LevelFormatter())
        self._plan = self.run_folder.plan()
        self.results, self.rules = self.run_folder.results, needs_by_rule(self._plan.experiment)
        if snakemake.limits_queued_jobs:
            # A login node's GPUs must not limit those of a cluster's jobs.
            snakemake.limit_gpus(None)
        if snakemake.is_driver:
            if self._plan.experiment.machine.gpus and (gpus := visible_gpus()):
                snakemake.limit_gpus(len(gpus))
            snakemake.pass_to_jobs(self.run_folder.config_argument)
            snakemake.before_graph(self._choose_jobs)
        elif "SLURM_JOB_ID" in os.environ:
            snakemake.keep_in_job_steps(pointers())

    def marks_of_targets(self, _: Any) -> list[str]:
        return self._marks.get(None, [])

    def marks_before(self, wildcards: Any) -> list[str]:
        """A queued job gets none: the driver has waited for them."""
        return self._marks.get(wildcards.job, [])

    def amount(self, amount: Amount) -> Callable[..., int]:
        def for_job(wildcards: Any, threads: int) -> int:
            inputs = self.run_folder.job(wildcards.job).input_paths
            return amount_for(amount, [self.results / path for path in inputs], threads)

        return for_job

    def fit_rules_to_site(self) -> None:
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
                os.environ.update(pointers())
            elif any(self.rules[job.rule].nodes > 1 for job in pending):
                raise UserError("machine.nodes: several nodes need SLURM. Use `--profile`, or `--set machine.nodes=1`.")
            if self._is_plain:
                driver.take_over_run(self._plan, snakemake.executor == "slurm", self.run_folder)
                announce(self._selection)
            if snakemake.executor == "local" and (gpus := max((self.rules[j.rule].gpus for j in pending), default=0)):
                self._require_usable_gpus(gpus, pending)
            if snakemake.executor == "slurm" and snakemake.submitted_jobs:
                prepare_submission(self._plan, snakemake, pending, self._after_attempt)
            if snakemake.executor != "local" and model_jobs:
                # The environment is built here. A job that is given its path never tries to, without a network.
                pinned = model_jobs[0].machine.model_copy(update={"interpreter": str(self._provide_environment())})
                for job in model_jobs:
                    self.run_folder.update(job.model_copy(update={"machine": pinned}))
            driver.begin(self._plan)

    def on_success(self) -> None:
        # `sgcl run` does this itself, also when nothing had to be done.
        if self._is_plain:
            close(self._plan, self._targets)

    def on_error(self) -> None:
        if self._is_followed:
            # A job whose mark never showed has failed without a word to the logger.
            self._tell(*(Event("failed", name) for name in self._snakemake.failed_jobs))
            return
        for job in map(self.run_folder.job, self._snakemake.failed_jobs):
            log.info(f"error in {job.label}: {failure_reason(Path(job.log))}\nLog: {self.results / job.log}")

    def _tell(self, *events: Event) -> None:
        if self._is_followed:
            send(self.run_folder.events, *events)

    def _choose_jobs(self, targets: list[str], forced: list[str] | None) -> Callable[[str], list[str]]:
        self._targets = [within(self.results, target, self._here) for target in targets]
        with _stopping_on_user_error():
            self._selection = selection = Selection(self._plan, self._targets)
            names = forced and [within(self.results, name, self._here) for name in forced]
            pending = {job.name for job in [*selection.pending, *selection.needed_to_force(names)]}
        engines = self._ctranslate2_engines() if self._plan.experiment.machine.gpus else []
        for job in selection.jobs:
            if engines and job.step == TRAINING:
                job.options["engines_to_try"] = engines
            self.run_folder.put(job, is_done=job.name not in pending)
            # A job that is done stays so, although a job before it makes a deleted file again.
            upstream = [one for one in selection.upstream(job) if job.name in pending or one.name not in pending]
            self._marks[job.name] = list(map(self._mark, upstream))
        self._marks[None] = list(map(self._mark, selection.jobs))

        @_stopping_on_user_error()
        def marks_of(name: str) -> list[str]:
            makers = selection.freshness.makers(selection.paths_of(within(self.results, name, self._here)))
            return [self._mark(job) for job in makers if job.name in self._marks]

        return marks_of

    def _mark(self, job: Job) -> str:
        return self.run_folder.mark(job.rule, job.name)

    def _ctranslate2_engines(self) -> list[str]:
        """Those that the experiment decodes with, in this run or in a later one."""
        jobs = [*self._selection.jobs, *Selection(self._plan).jobs]
        return sorted({job.settings["engine"] for job in jobs if job.rule == "decode_shard"} - {"fairseq"})

    def _require_usable_gpus(self, count: int, pending: list[Job]) -> None:
        """An old driver would otherwise show only after hours of text steps."""
        require_visible_gpus(count)
        self._provide_environment()
        abilities = examine_interpreter(self._plan.experiment.machine)
        if (finding := gpu_finding(count, abilities)).level == "problem":
            raise UserError(finding.text)
        if abilities.ctranslate2_fault and any("engines_to_try" in job.options for job in pending):
            raise UserError(abilities.ctranslate2_fault)

    def _provide_environment(self) -> Path:
        experiment = self._plan.experiment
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
