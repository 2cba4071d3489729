"""A profile's description of its cluster, and how that turns the rules' needs into requests."""

import difflib
import re
from collections.abc import Mapping
from typing import Any, NamedTuple

from sgcl.errors import UserError, suggestion
from sgcl.workflow.adapter import Snakemake

_GPU_REQUESTS = ("gpus", "gres")
# Snakemake and its plugin know these, so they are no slips of the pen.
_SIMILAR_RESOURCES = ("slurm_cluster", "slurm_extra", "slurm_nodes")


class Site(NamedTuple):
    """These stand under a profile's `default-resources`, which Snakemake hands to the Snakefile and to each job."""

    slurm_account: str | None = None
    slurm_partition: str | None = None
    gpu_partition: str | None = None
    gpu_model: str | None = None
    gpu_request: str = "gpus"
    time_limit_minutes: int = 24 * 60

    def resources(self, gpus: int) -> dict[str, Any]:
        """For a job with this many GPUs. None removes a resource."""
        # Without `nodes`, SLURM may spread a job's GPUs over several machines.
        resources: dict[str, Any] = {**dict.fromkeys(self._fields), "nodes": 1}
        resources |= {"slurm_account": self.slurm_account, "slurm_partition": self.partition(gpus)}
        if gpus and self.gpu_request == "gres":
            # With `gpu` as well, the plugin would ask in both ways.
            resources |= {"gpu": None, "gres": ":".join(filter(None, ["gpu", self.gpu_model, str(gpus)]))}
        elif gpus:
            resources["gpu_model"] = self.gpu_model
        return resources

    def partition(self, gpus: int) -> str | None:
        return self.gpu_partition if gpus and self.gpu_partition else self.slurm_partition


def read_site(default_resources: Mapping[str, Any]) -> Site:
    # Snakemake would evaluate a value as Python, and so take the partition `all` for a function.
    given = {key: str(value).strip("'\"") for key, value in default_resources.items()}
    given = {key: value for key, value in given.items() if value not in ("", "None")}
    for key, value in given.items():
        if reason := _objection(key, value):
            raise UserError(f"the profile's default-resources: {key}: {reason}")
    settings: dict[str, Any] = {key: given[key] for key in Site._fields if key in given}
    if "time_limit_minutes" in settings:
        settings["time_limit_minutes"] = int(settings["time_limit_minutes"])
    return Site(**settings)


def fit_rules(snakemake: Snakemake) -> None:
    """The rules state what they need. This adds where they run, the growth with each attempt, and the time limit."""
    site = read_site(snakemake.default_resources)
    snakemake.update_resources(site.resources)
    snakemake.grow_resource("mem_mb", 0.5, None)
    snakemake.grow_resource("runtime", 1, site.time_limit_minutes)


def _objection(key: str, value: str) -> str | None:
    if key == "time_limit_minutes" and not (value.isdecimal() and int(value) > 0):
        return f"write whole minutes, such as 1440 for a day, not {value!r}"
    if key == "gpu_request" and value not in _GPU_REQUESTS:
        return f"unknown value {value!r}.{suggestion(value, _GPU_REQUESTS)}"
    if key == "gpu_model" and not re.fullmatch(r"[\w.]+", value):
        return f"Snakemake's SLURM plugin takes only letters, digits, '_' and '.', not {value!r}"
    if key == "gpu" or (key == "gres" and "gpu" in value):
        return "every job would ask for a GPU. Use `machine.gpus` in the experiment, and `gpu_request` here."
    if key not in (*Site._fields, *_SIMILAR_RESOURCES):
        meant = [field for field in Site._fields if key in (field.removeprefix("slurm_"), field.rpartition("_")[0])]
        if meant := meant or difflib.get_close_matches(key, Site._fields, n=1, cutoff=0.8):
            return f"unknown key. Did you mean '{meant[0]}'?"
    return None
