"""How long a set of jobs takes, when they start as their inputs and the machine allow."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from heapq import heappop, heappush
from math import inf
from operator import itemgetter
from typing import NamedTuple

from sgcl.plan.targets import Selection

# Cores and GPUs.
Request = tuple[float, float]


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
    jobs = sorted((job for job in selection.jobs if job.name in seconds), key=lambda job: -job.priority)
    wanted = [(min(job.threads, capacity.cores), min(job.gpus, capacity.gpus)) for job in jobs]
    # Jobs go by their place in that order. Those that are ready wait in a heap for each size of request.
    place_of, ready = {job.name: place for place, job in enumerate(jobs)}, defaultdict[Request, list[int]](list)
    followers, awaited, under_way = defaultdict[int, list[int]](list), Counter[int](), set(started)
    # `work` is the time that has passed for a job which has the machine to itself.
    clock, work, ends, running = 0.0, 0.0, list[tuple[float, int]](), Counter[Request]()

    def start(place: int) -> None:
        heappush(ends, (work + seconds[jobs[place].name], place))
        running[wanted[place]] += 1

    def fits(request: Request) -> bool:
        cores, gpus = _sum(running + Counter([request]))
        return cores <= capacity.cores and gpus <= capacity.gpus

    for place, job in enumerate(jobs):
        if job.name in under_way:
            start(place)
            continue
        for name in {one.name for one in selection.upstream(job)} & place_of.keys():
            followers[place_of[name]].append(place)
            awaited[place] += 1
        if not awaited[place]:
            heappush(ready[wanted[place]], place)
    while True:
        while startable := [heap for request, heap in ready.items() if heap and fits(request)]:
            start(heappop(min(startable, key=itemgetter(0))))
        if not ends:
            return clock
        end, place = heappop(ends)
        crowding = (_sum(running)[0] - max(cores for cores, _ in +running)) / max(1, capacity.cores - 1)
        clock, work = clock + (end - work) * (1 + (capacity.slowdown - 1) * crowding), end
        running[wanted[place]] -= 1
        for follower in followers[place]:
            awaited[follower] -= 1
            if not awaited[follower]:
                heappush(ready[wanted[follower]], follower)


def _sum(requests: Counter[Request]) -> Request:
    return sum(n * cores for (cores, _), n in requests.items()), sum(n * gpus for (_, gpus), n in requests.items())
