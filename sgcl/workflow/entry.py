"""The Snakefile's first act: from Snakemake's command line to a plan."""

import json
import logging
import os
import sys
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from sgcl import bundle
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.planning import make_plan
from sgcl.plan.replacements import outdated_trainings
from sgcl.runtime.gpus import visible_gpus
from sgcl.workflow.graph import accept_targets_from_here, rerun_doubtful_jobs

# The config key by which `sgcl run` and queued jobs name a frozen plan.
FROZEN = "frozen_plan"


def frozen_argument(plan: Plan) -> str:
    return f"{FROZEN}={json.dumps(str(plan.freeze()), ensure_ascii=False)}"


@contextmanager
def stopping_on_user_error(cleanup: Callable[[], None] = lambda: None) -> Iterator[None]:
    """Snakemake would wrap any exception in a traceback."""
    try:
        yield
    except (UserError, OSError) as error:
        print(f"error: {error}", file=sys.stderr, flush=True)
        cleanup()
        os._exit(2)


def enter(workflow: Any) -> Plan:
    settings = workflow.config_settings
    with stopping_on_user_error():
        if FROZEN in settings.config:
            plan = Plan.model_validate_json(Path(settings.config[FROZEN]).read_bytes())
        else:
            logging.getLogger("sgcl").setLevel(logging.INFO)
            # Snakemake has read these files too, but as YAML 1.1, and without `extends`.
            plan = make_plan(settings.configfiles or [bundle.presets()["demo"]], list(_dotted(settings.config)))
        if workflow.overwrite_workdir is not None:
            raise UserError("--directory is not supported. Use `--config results=DIR`, or `sgcl run --results DIR`.")
        if workflow.is_main_process:
            settings.configfiles, settings.config_args = [], [frozen_argument(plan)]
            _count_gpus(workflow, plan)
            accept_targets_from_here(workflow, plan.folder)
            rerun_doubtful_jobs(workflow, outdated_trainings(plan))
    return plan


def _dotted(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _count_gpus(workflow: Any, plan: Plan) -> None:
    if plan.experiment.machine.gpus and (gpus := visible_gpus()) and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", len(gpus))
