"""A system's training data as OpusTrainer's data sets and stages."""

import json
import math
from collections.abc import Iterable
from contextlib import ExitStack
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgcl.config.data import Data
from sgcl.corpus.pairs import Pair
from sgcl.corpus.tags import tagged
from sgcl.runtime.atomic import text_output, write_lines, written_aside

CONFIG = "config.yml"
# OpusTrainer rounds a data set's lines in a batch down, so the smallest one should get at least this many.
_LINES_OF_THE_SMALLEST = 10


class Stage(NamedTuple):
    subsets: list[int]
    tokens: int
    """Those that sgcl's training has in this phase."""


class TrainingSet(NamedTuple):
    """Each array has a value for each training pair."""

    pairs: Iterable[Pair]
    subsets: np.ndarray
    """0 for a pair that is not trained on."""
    corpora: np.ndarray
    tokens: np.ndarray


def write_opustrainer(given: TrainingSet, stages: list[Stage], data: Data, seed: int, target: Path) -> int:
    """A data set is one corpus's part of one subset. Returns the batch size that keeps the shares close."""
    names, count = data.corpus_names, len(data.corpus_names)
    weights, tags = ([getattr(corpus, key) for corpus in data.train] for key in ("weight", "tag"))
    groups = given.subsets.astype(np.int64) * count + given.corpora
    sizes, tokens = np.bincount(groups), np.bincount(groups, given.tokens)
    labels = {
        group: f"subset-{group // count}" + f"-corpus-{group % count + 1}" * (count > 1)
        for group in np.flatnonzero(sizes).tolist()
        if group >= count
    }
    lines = [f"# Corpus {number}: {json.dumps(name)}" for number, name in enumerate(names, 1) if count > 1]
    lines += ["datasets:", *(f"  {label}: {label}.tsv" for label in labels.values())]
    lines += ["stages:", *(f"  - phase-{number}" for number in range(1, len(stages) + 1))]
    least = 1.0
    for number, stage in enumerate(stages, 1):
        repeats = {
            group: weights[group % count] if weights else 1 for group in labels if group // count in stage.subsets
        }
        total = sum(sizes[group] * weight for group, weight in repeats.items())
        shares = {group: sizes[group] * weight / total for group, weight in repeats.items()}
        passes = stage.tokens / sum(tokens[group] * weight for group, weight in repeats.items())
        # A stage ends after whole passes over one data set. The one that repeats most gives the finest steps.
        clock, least = max(repeats, key=lambda group: (repeats[group], sizes[group])), min(least, *shares.values())
        lines += [f"phase-{number}:", *(f"  - {labels[group]} {share:.6g}" for group, share in shares.items())]
        lines += [f"  - until {labels[clock]} {max(1, round(passes * repeats[clock]))}"]
    with written_aside(target) as folder, ExitStack() as stack:
        files = {group: stack.enter_context(text_output(folder / f"{label}.tsv")) for group, label in labels.items()}
        for pair, group in zip(given.pairs, groups.tolist(), strict=True):
            if group in files:
                files[group].write(f"{tagged(pair.source, tags[group % count] if tags else None)}\t{pair.target}\n")
        write_lines(folder / CONFIG, [*lines, f"seed: {seed}", "num_fields: 2"])
    return max(100, 100 * math.ceil(_LINES_OF_THE_SMALLEST / least / 100))
