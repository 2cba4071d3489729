"""From raw text to binarized data."""

import filecmp

from benchmarks.speed.bench import Bench, Workspace, emptied
from benchmarks.speed.comparing import BASELINE, OURS, Row, compared, in_turn
from benchmarks.speed.corpus import distinct_pairs
from benchmarks.speed.measuring import Cost
from sgcl.config.text import Bpe

PAIRS = 500_000
# The recipe drops no pairs, so neither may sgcl.
KEEP_ALL = {"copies": False, "duplicates": False, "max_ratio": None, "leaks": False}
_REVERSIBLE = "reversible"
_SAME_FILES = {
    "dict.source.txt": "dict.en.txt",
    "dict.target.txt": "dict.de.txt",
    **{f"train.source-target.source.{kind}": f"train.en-de.en.{kind}" for kind in ("bin", "idx")},
    **{f"train.source-target.target.{kind}": f"train.en-de.de.{kind}" for kind in ("bin", "idx")},
}


def rows(bench: Bench, repeats: int) -> list[Row]:
    pairs, merges = bench.scaled(PAIRS), Bpe().merges
    corpus = distinct_pairs(bench.multi30k["train"], pairs)
    settings = {"cleaning": KEEP_ALL, "bpe": {"merges": merges}}
    space = bench.workspace("text", {"train": corpus}, **settings)
    reversible = bench.workspace("reversible-text", {"train": corpus}, text={"reversible": True}, **settings)

    def ours(experiment: Workspace) -> Cost:
        emptied(experiment.results)
        return experiment.sgcl("binarized")

    contenders = {
        OURS: lambda: ours(space),
        _REVERSIBLE: lambda: ours(reversible),
        BASELINE: lambda: space.recipe('prepare.sh "$RAW"'),
    }
    runs = in_turn(contenders, repeats)
    different = [
        own
        for own, theirs in _SAME_FILES.items()
        if not filecmp.cmp(space.results / "binarized" / own, space.by_hand / "binarized" / theirs, shallow=False)
    ]
    condition = f"different: {', '.join(different)}" if different else "the same files, byte for byte"
    stage = f"Raw text to binarized data, {pairs:,} distinct pairs, {merges:,} merges"
    return [
        compared(stage, 2, {OURS: runs[OURS], BASELINE: runs[BASELINE]}, condition=condition, holds=not different),
        compared(f"{stage}, reversible", 3, {OURS: runs[_REVERSIBLE], BASELINE: runs[BASELINE]}),
    ]
