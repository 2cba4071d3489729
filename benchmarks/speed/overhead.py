"""What a curriculum adds to a training: the time that it spends outside its updates, beyond the vanilla's.

The difference of two whole trainings' times would be lost in their noise.
"""

from statistics import median

from benchmarks.speed.bench import Bench
from benchmarks.speed.comparing import Row, spread
from benchmarks.speed.guide import CHECKS, guide_for
from sgcl.config.files.loading import load_experiment
from sgcl.corpus.pairs import count_rows
from sgcl.curriculum.schedules.dynamic import Dynamic

PAPER_STEPS, PAPER_SAMPLE = 300_000, Dynamic().sample
_MOST = {"fixed": 0.02, "dynamic": 0.05}


def rows(bench: Bench, repeats: int) -> list[Row]:
    space, weights, vanilla = guide_for(bench)
    step_seconds = median(update["end"] - update["start"] for update in vanilla["updates"])
    extra: dict[str, list[float]] = {system: [] for system in _MOST}
    for _ in range(repeats):
        space.forget(*(f"{part}/{system}" for part in ("models", "checkpoints") for system in _MOST))
        _, trainings = space.probed("curriculum", "--set", f"recovery.shards={bench.jobs}", PROBE_WEIGHTS=str(weights))
        for system in _MOST:
            [notes] = (notes for notes in trainings if f"/train.{system}." in notes["words"][2])
            extra[system].append(_outside_updates(notes) - _outside_updates(vanilla))
    sample = space.settings.curriculum.dynamic.sample
    short_steps = load_experiment([space.folder / "base.yaml"], []).training.steps

    def row(system: str, checks: int, to_paper: float) -> Row:
        shares = [seconds * to_paper / (PAPER_STEPS * step_seconds) for seconds in extra[system]]
        seconds = median(extra[system])
        tables = space.results / "models" / system / "seed-1"
        phases, made = (count_rows(tables / name) - 1 for name in ("phases.tsv", "checks.tsv"))
        return Row(
            f"Curriculum overhead, {system}",
            target=f"under {_MOST[system]:.0%}",
            measured=spread(shares, "{:.3%}"),
            met=median(shares) < _MOST[system],
            ours=f"{seconds:+.1f} s",
            baseline=f"{step_seconds:.2f} s a step",
            condition=f"{phases} phases, {made} checks",
            holds=(phases, made) == (space.settings.curriculum.subsets, checks),
            note=f"Squeezed into {short_steps:,} steps{f', with {sample:,} pairs a check' if checks else ''}, "
            f"the {system} schedule adds {seconds / (short_steps * step_seconds):.1%}.",
        )

    return [row("fixed", 0, 1), row("dynamic", CHECKS, PAPER_SAMPLE / sample)]


def _outside_updates(notes: dict) -> float:
    return notes["seconds"] - sum(update["end"] - update["start"] for update in notes["updates"])
