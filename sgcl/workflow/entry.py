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
from sgcl.gpus import visible_gpus
from sgcl.workflow.plan import Plan
from sgcl.workflow.planning import make_plan
from sgcl.workflow.provenance import FILE as PROVENANCE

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
            _adjust(workflow, plan)
    return plan


def _dotted(config: Mapping[str, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    for key, value in config.items():
        if isinstance(value, Mapping):
            yield from _dotted(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def _adjust(workflow: Any, plan: Plan) -> None:
    if plan.experiment.machine.gpus and (gpus := visible_gpus()) and "gpu" not in workflow.global_resources:
        workflow.register_resource("gpu", len(gpus))
    dag = workflow.dag_settings
    if dag is None:
        return
    for option in ("targets", "forcerun", "until", "omit_from"):
        setattr(dag, option, frozenset(within(plan.folder, target) for target in getattr(dag, option)))
    # Without its record Snakemake would miss a changed setting. Finished trainings are still recognised.
    if (plan.folder / PROVENANCE).exists() and not (plan.folder / ".snakemake" / "metadata").exists():
        dag.forceall = True


def within(folder: Path, target: str) -> str:
    """A file may be named from the current folder, as the shell completes it, or from the results folder."""
    if "/" not in str(target):
        return target
    path = Path(target).resolve()
    return str(path.relative_to(folder.resolve())) if path.is_relative_to(folder.resolve()) else target
