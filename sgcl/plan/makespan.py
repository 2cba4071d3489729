"""How long a set of jobs takes, when they start as their inputs and the machine allow."""

from collections.abc import Mapping, Sequence
from math import inf
from typing import NamedTuple

from sgcl.plan.resources import needs_by_rule
from sgcl.plan.targets import Selection


class Capacity(NamedTuple):
    """By default a cluster's, without any wait in its queue."""

    cores: float = inf
    gpus: float = inf
    slowdown: float = 1
    """How much longer each job takes while all cores are busy."""


def makespan(
    selection: Selection, seconds: Mapping[str, float], capacity: Capacity, started: Sequence[str] = ()
) -> float:
    """`seconds` has the time that each unfinished job still needs, by its name."""
    needs = needs_by_rule(selection.plan.experiment)
    jobs = sorted((job for job in selection.jobs if job.name in seconds), key=lambda job: -needs[job.rule].priority)
    waiting = {job.name: {one.name for one in selection.upstream(job)} & seconds.keys() for job in jobs}
    cores = {job.name: min(needs[job.rule].threads, capacity.cores) for job in jobs}
    gpus = {job.name: min(needs[job.rule].gpus, capacity.gpus) for job in jobs}
    running = {name: seconds[name] for name in started if waiting.pop(name, None) is not None}
    clock, done = 0.0, set[str]()
    while waiting or running:
        busy_cores, busy_gpus = (sum(map(amounts.__getitem__, running)) for amounts in (cores, gpus))
        for name in [name for name, before in waiting.items() if before <= done]:
            if busy_cores + cores[name] <= capacity.cores and busy_gpus + gpus[name] <= capacity.gpus:
                running[name], busy_cores, busy_gpus = seconds[name], busy_cores + cores[name], busy_gpus + gpus[name]
                del waiting[name]
        step, crowding = (
            min(running.values()),
            (busy_cores - max(map(cores.__getitem__, running))) / max(1, capacity.cores - 1),
        )
        clock += step * (1 + (capacity.slowdown - 1) * crowding)
        done |= {name for name, left in running.items() if left <= step}
        running = {name: left - step for name, left in running.items() if left > step}
    return clock
