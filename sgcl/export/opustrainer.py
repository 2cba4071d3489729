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
from sgcl.corpus.subwords.tags import tagged
from sgcl.runtime.atomic import atomic_write, text_output, write_lines

CONFIG = "config.yml"
# OpusTrainer rounds a data set's lines in a batch down, so the smallest one should get at least this many.
_LINES_OF_THE_SMALLEST = 10
# A data set with a smaller share would need batches that are longer than a stage.
_SMALLEST_SHARE = 0.01


class Stage(NamedTuple):
    subsets: list[int]
    tokens: int
    """The tokens that sgcl trains on in this phase."""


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
    weights = np.array([corpus.weight for corpus in data.train] or [1])
    tags = [corpus.tag for corpus in data.train] or [None]
    hosts = _hosts(given, weights)
    copies = np.maximum(1, np.round(weights[given.corpora] / weights[hosts])).astype(int)
    groups = given.subsets.astype(np.int64) * count + hosts
    sizes, tokens = np.bincount(groups, copies), np.bincount(groups, copies * given.tokens)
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
        repeats = {group: weights[group % count] for group in labels if group // count in stage.subsets}
        total = sum(sizes[group] * weight for group, weight in repeats.items())
        shares = {group: sizes[group] * weight / total for group, weight in repeats.items()}
        passes = stage.tokens / sum(tokens[group] * weight for group, weight in repeats.items())
        # A stage ends after whole passes over one data set. The one that repeats most gives the finest steps.
        clock, least = max(repeats, key=lambda group: (repeats[group], sizes[group])), min(least, *shares.values())
        lines += [f"phase-{number}:", *(f"  - {labels[group]} {share:.6g}" for group, share in shares.items())]
        lines += [f"  - until {labels[clock]} {max(1, round(passes * repeats[clock]))}"]
    with atomic_write(target) as folder, ExitStack() as stack:
        files = {group: stack.enter_context(text_output(folder / f"{label}.tsv")) for group, label in labels.items()}
        for pair, group, corpus, times in zip(given.pairs, groups, given.corpora, copies, strict=True):
            if group in files:
                files[group].write(f"{tagged(pair.source, tags[corpus])}\t{pair.target}\n" * times)
        write_lines(folder / CONFIG, [*lines, f"seed: {seed}", "num_fields: 2"])
    return 100 * math.ceil(_LINES_OF_THE_SMALLEST / least / 100)


def _hosts(given: TrainingSet, weights: np.ndarray) -> np.ndarray:
    """The corpus whose data set takes each pair. A corpus with a tiny part of a subset joins its heaviest one."""
    masses = np.zeros((given.subsets.max() + 1, len(weights)))
    np.add.at(masses, (given.subsets, given.corpora), weights[given.corpora])
    is_tiny = masses[given.subsets, given.corpora] < _SMALLEST_SHARE * masses[1:].sum()
    return np.where(is_tiny, masses.argmax(axis=1)[given.subsets], given.corpora)
