"""A profile's description of its cluster, and how that turns the rules' needs into requests."""

import difflib
import re
from collections.abc import Iterable, Mapping
from typing import Any, NamedTuple

from sgcl.errors import UserError, suggestion
from sgcl.workflow.adapter.slurm_plugin import GPU_OPTION
from sgcl.workflow.adapter.workflow import Snakemake

_GPU_REQUESTS = ("gpus", "gres")
# Those that Snakemake and its plugin read.
_THEIR_RESOURCES = (
    *("mem", "mem_mb", "mem_mib", "mem_mb_per_cpu", "disk", "disk_mb", "disk_mib", "tmpdir", "runtime"),
    *("nodes", "slurm_nodes", "tasks", "tasks_per_node", "tasks_per_gpu", "cpus_per_task", "cpus_per_gpu", "mpi"),
    *("gres", "constraint", "qos", "cluster", "clusters", "slurm_cluster", "slurm_extra"),
)


class Route(NamedTuple):
    """Where a job goes. None stands for the site's default."""

    account: str | None
    partition: str | None
    qos: str | None


class Site(NamedTuple):
    """These stand under a profile's `default-resources`, which Snakemake hands to the Snakefile and to each job."""

    slurm_account: str | None = None
    slurm_partition: str | None = None
    slurm_qos: str | None = None
    gpu_account: str | None = None
    gpu_partition: str | None = None
    gpu_qos: str | None = None
    gpu_constraint: str | None = None
    gpu_model: str | None = None
    gpu_request: str = "gpus"
    time_limit_minutes: int = 24 * 60

    def route(self, gpus: int) -> Route:
        usual = Route(self.slurm_account, self.slurm_partition, self.slurm_qos)
        own = Route(self.gpu_account, self.gpu_partition, self.gpu_qos) if gpus else usual
        return Route(*(first or second for first, second in zip(own, usual, strict=True)))

    def gpu_option(self, gpus: int, nodes: int) -> str:
        """That of `sbatch`, for this many GPUs on each node."""
        amount = ":".join(filter(None, [self.gpu_model, str(gpus)]))
        if self.gpu_request == "gres":
            return f"--gres=gpu:{amount}"
        return f"--gpus-per-node={amount}" if nodes > 1 else f"--gpus={amount}"

    def resources(self, gpus: int, nodes: int) -> dict[str, Any]:
        """For a job with this many GPUs on each of its nodes. None removes a resource."""
        route = self.route(gpus)
        # Without `nodes`, SLURM may spread a job's GPUs over several machines.
        resources: dict[str, Any] = {**dict.fromkeys(self._fields), "nodes": nodes}
        resources |= {"slurm_account": route.account, "slurm_partition": route.partition}
        own = {"qos": route.qos, "constraint": self.gpu_constraint if gpus else None}
        resources |= {key: value for key, value in own.items() if value}
        if nodes > 1:
            # With `mpi`, the plugin leaves it to the job to call `srun`.
            resources |= {"mpi": "srun", "tasks": nodes}
        if not gpus:
            return resources
        if nodes > 1 or not re.fullmatch(r"[\w.]*", self.gpu_model or ""):
            # The plugin can ask for neither.
            return resources | {"gpu": None, GPU_OPTION: self.gpu_option(gpus, nodes)}
        if self.gpu_request == "gres":
            # With `gpu` as well, the plugin would ask in both ways.
            return resources | {"gpu": None, "gres": self.gpu_option(gpus, nodes).removeprefix("--gres=")}
        return resources | {"gpu_model": self.gpu_model}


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


def refuse_unknown_keys(default_resources: Iterable[str], limited: Iterable[str]) -> None:
    """Under SLURM nothing would read them. A resource of the user's own is known by its limit under `resources`."""
    for key in sorted(set(default_resources) - {*Site._fields, *_THEIR_RESOURCES, *limited}):
        raise UserError(f"the profile's default-resources: {key}: unknown key.{suggestion(key, Site._fields)}")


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
    if key == "gpu_model" and not re.fullmatch(r"[\w.+-]+", value):
        return f"write the type alone, such as a100 or a100-80gb, not {value!r}"
    if key == "gpu" or (key == "gres" and "gpu" in value):
        return "every job would ask for a GPU. Use `machine.gpus` in the experiment, and `gpu_request` here."
    if key not in (*Site._fields, *_THEIR_RESOURCES):
        meant = [field for field in Site._fields if key in (field.removeprefix("slurm_"), field.rpartition("_")[0])]
        if meant := meant or difflib.get_close_matches(key, Site._fields, n=1, cutoff=0.8):
            return f"unknown key. Did you mean '{meant[0]}'?"
    return None
