"""The whole experiment, from raw text to test scores, and the same command once more when it has finished."""

import re
from statistics import median

from scipy.stats import ttest_ind

from benchmarks.speed.bench import Bench, Workspace, both_baselines, emptied
from benchmarks.speed.comparing import OURS, Row, compared, in_turn, spread, time_and_memory
from benchmarks.speed.measuring import Cost
from benchmarks.speed.text import KEEP_ALL
from sgcl.results.models import validation_curve

_TARGET, _MOST_SECONDS = "summary.tsv", 3
_RECIPE = 'prepare.sh "$RAW" valid test; seq "$SEEDS" | xargs -P "$JOBS" -I SEED experiment.sh "$RAW" SEED'


def rows(bench: Bench, repeats: int) -> list[Row]:
    space = _workspace(bench)
    seeds = space.settings.seeds

    def ours() -> Cost:
        emptied(space.results)
        return space.sgcl(_TARGET)

    baselines = both_baselines(lambda allocator: space.recipe(_RECIPE, allocator, SEEDS=str(len(seeds))))
    runs = in_turn({OURS: ours, **baselines}, repeats)
    own, theirs = zip(*(_best_validation_bleu(space, seed) for seed in seeds), strict=True)
    own_text, their_text = (", ".join(f"{bleu:.1f}" for bleu in scores) for scores in (own, theirs))
    stage = f"The whole experiment, {len(seeds)} seeds, {bench.budget:.0%} of the pairs and steps"
    condition = f"the vanillas' validation BLEU: {own_text}; the baseline's: {their_text}"
    worse = ttest_ind(own, theirs, alternative="less").pvalue < 0.05
    return [compared(stage, 2, runs, condition=condition, holds=not worse)]


def rerun_rows(bench: Bench, repeats: int) -> list[Row]:
    space = _workspace(bench)
    space.sgcl(_TARGET)
    logs = {log: log.stat().st_mtime_ns for log in space.results.glob("logs/**/*.log") if log.stem != "snakemake"}
    runs = in_turn({OURS: lambda: space.sgcl(_TARGET)}, repeats)
    seconds = [cost.seconds for cost in runs[OURS]]
    redone = sum(log.stat().st_mtime_ns != written for log, written in logs.items())
    return [
        Row(
            "A finished experiment run again",
            target=f"under {_MOST_SECONDS} s",
            measured=spread(seconds, "{:.2f} s"),
            met=median(seconds) < _MOST_SECONDS,
            ours=time_and_memory(runs[OURS]),
            condition=f"{redone} of {len(logs)} jobs ran again",
            holds=not redone,
            runs=runs,
        )
    ]


def _workspace(bench: Bench) -> Workspace:
    """Training, validation, decoding and testing all shrink by the budget, and so keep their proportions."""
    real, full = bench.multi30k, bench.workspace("preset", {}).settings.training
    full_validations = full.steps / full.with_shares_in_steps().validate_every
    steps = max(10, round(full.steps * bench.budget))
    # An ensemble needs its checkpoints, so a short run validates more often, on fewer sentences.
    validations = max(full.keep_best, round(full_validations * bench.budget))
    shares = {"train": bench.budget, "valid": bench.budget * full_validations / validations, "test": bench.budget}
    return bench.workspace(
        "experiment",
        {name: real[name][: max(10, round(len(real[name]) * share))] for name, share in shares.items()},
        systems=["vanilla", "fixed"],
        seeds=list(range(1, max(2, bench.jobs) + 1)),
        cleaning=KEEP_ALL,
        training={"steps": steps, "validate_every": steps // validations},
    )


def _best_validation_bleu(space: Workspace, seed: int) -> tuple[float, float]:
    own = max(bleu for _, bleu in validation_curve(space.results / f"models/vanilla/seed-{seed}/training.json"))
    log = (space.by_hand / f"seed-{seed}/vanilla.log").read_text()
    return own, max(map(float, re.findall(r"\| bleu ([\d.]+)", log)))
