"""Running the contenders in turn, and the table's row for them."""

import sys
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from statistics import median

from benchmarks.speed.measuring import Cost

OURS, BASELINE, WITH_ALLOCATOR = "sgcl", "baseline", "baseline with our allocator settings"
GROWTH = 10
Runs = dict[str, list[Cost]]


@dataclass
class Row:
    stage: str
    target: str
    measured: str
    met: bool
    with_allocator: str = ""
    ours: str = ""
    baseline: str = ""
    condition: str = ""
    holds: bool = True
    note: str = ""
    runs: Runs = field(default_factory=dict)


def in_turn(contenders: dict[str, Callable[[], Cost]], repeats: int) -> Runs:
    """Every other round goes backward, so that a machine which drifts favours nobody."""
    runs: Runs = {name: [] for name in contenders}
    for number in range(repeats):
        for name in list(contenders)[:: -1 if number % 2 else 1]:
            runs[name].append(cost := contenders[name]())
            print(f"  {name}: {cost.seconds:.2f} s, {cost.cpu_seconds:.1f} s of CPU", file=sys.stderr, flush=True)
    return runs


def spread(values: Sequence[float], form: str) -> str:
    rest = f"{form} to {form}".format(min(values), max(values)) if len(values) > 1 else "one run"
    return f"{form.format(median(values))} ({rest})"


def time_and_memory(costs: list[Cost], tokens: int | None = None) -> str:
    seconds = median(cost.seconds for cost in costs)
    speed = f"{tokens / seconds:,.0f} tokens/s" if tokens else f"{seconds:.1f} s"
    return f"{speed}, {max(cost.megabytes for cost in costs) / 1000:.2f} GB"


def compared(stage: str, target: float, runs: Runs, ours: str = OURS, tokens: int | None = None, **rest) -> Row:
    """Each ratio is of two runs of the same round. If the times are those of so many `tokens`, it shows rates."""

    def ratios(rival: str) -> list[float]:
        return [theirs.seconds / own.seconds for theirs, own in zip(runs[rival], runs[ours], strict=True)]

    return Row(
        stage,
        target=f"{target:g}x",
        measured=spread(ratios(BASELINE), "{:.2f}x"),
        met=median(ratios(BASELINE)) >= target,
        with_allocator=spread(ratios(WITH_ALLOCATOR), "{:.2f}x") if WITH_ALLOCATOR in runs else "",
        ours=time_and_memory(runs[ours], tokens),
        baseline=time_and_memory(runs[BASELINE], tokens),
        runs=runs,
        **rest,
    )


def grown(stage: str, time: float, small: Cost, large: Cost, **rest) -> Row:
    """From an input to one of `GROWTH` times its size, which took `time` times as long."""
    # A process that ends before its first sample has no memory to compare.
    memory = large.megabytes / small.megabytes if small.megabytes else 1
    measured = f"{time:.1f}x the time, {memory:.1f}x the memory"
    return Row(stage, f"grows at most {GROWTH}x", measured, met=max(time, memory) <= GROWTH, **rest)
