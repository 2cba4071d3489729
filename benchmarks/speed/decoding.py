"""Decoding the training set: all of `sgcl run ... decode`, with Snakemake's start, the conversion and the shards."""

from functools import partial

import numpy as np

from benchmarks.speed.bench import Bench, Workspace, both_baselines
from benchmarks.speed.comparing import OURS, Row, compared, in_turn
from benchmarks.speed.guide import guide_for
from benchmarks.speed.measuring import Cost
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.corpus.subwords.segmentation import join_subwords, plain_text_writer
from sgcl.curriculum.splitting import split_into_subsets
from sgcl.metrics.recovery import recovery_scorer

INT8 = "sgcl with int8"
ENGINES = {OURS: "ctranslate2", INT8: "ctranslate2-int8"}
_LEAST_AGREEMENT = 0.99


def rows(bench: Bench, repeats: int) -> list[Row]:
    space, weights, _ = guide_for(bench)
    translations = {}

    def ours(name: str, engine: str) -> Cost:
        space.forget("decoded")
        cost = space.sgcl("decode", "--set", f"recovery.engine={engine}", "--set", f"recovery.shards={bench.jobs}")
        pairs = sorted(pair for shard in space.results.glob("decoded/**/shard-*.pairs") for pair in read_pairs(shard))
        translations[name] = [" ".join(join_subwords(pair.target)) for pair in pairs]
        return cost

    def baseline(allocator: bool) -> Cost:
        script = 'decode.sh "$DATA" source target "$WEIGHTS" "$JOBS"'
        return space.recipe(script, allocator, DATA=str(space.results / "binarized"), WEIGHTS=str(weights))

    contenders = {name: partial(ours, name, engine) for name, engine in ENGINES.items()}
    runs = in_turn(contenders | both_baselines(baseline), repeats)
    theirs = list(read_rows(space.by_hand / "decoded.txt"))
    their_subsets = _subsets(space, theirs)

    def row(stage: str, target: float, name: str, least_agreement: float) -> Row:
        agreement = float(np.mean(_subsets(space, translations[name]) == their_subsets))
        identical = np.mean([own == other for own, other in zip(translations[name], theirs, strict=True)])
        condition = f"{agreement:.1%} in the same subset, {identical:.1%} translated alike"
        return compared(stage, target, runs, name, condition=condition, holds=agreement >= least_agreement)

    return [
        row(f"Decoding the training set, {len(theirs):,} pairs", 6, OURS, _LEAST_AGREEMENT),
        row("The same with int8", 8, INT8, least_agreement=0),
    ]


def _subsets(space: Workspace, translations: list[str]) -> np.ndarray:
    settings, raw = space.settings, list(read_pairs(space.results / "corpus/train.pairs"))
    plain, recovery = plain_text_writer("de", settings.text), recovery_scorer("bleu", "de")
    lines = np.load(space.results / "binarized/lines.npy")
    scores = recovery(list(map(plain, translations)), [raw[line - 1].target for line in lines])
    return split_into_subsets(np.round(scores, 4), settings.curriculum.subsets, seed=1)
