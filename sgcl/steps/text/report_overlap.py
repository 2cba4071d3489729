"""Find the sentences of each validation and test set that training has too, or nearly so.

All trainings and scores wait for this job. So the run stops here, until the user decides what to do, if a set that came
after the training began was trained on, or if reading found sides that are out of step.
"""

import logging
from collections.abc import Iterator
from itertools import chain, compress
from pathlib import Path

import numpy as np

from sgcl.config.text import Cleaning
from sgcl.corpus.cleaning.overlap import COPY, NEAR_COPY, Copies, Sentences, guarded
from sgcl.corpus.pairs import Pair, count_rows, pairs_in, read_pairs, read_rows
from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import read_table, write_table

log = logging.getLogger(__name__)
_NOTABLE_SHARE = 0.05


def main(
    corpus: Path,
    binarized: Path,
    sets: list[Path],
    must_not_leak: list[str],
    cleaning: Cleaning,
    threads: int,
    output: Path,
    lines: Path,
    monolingual: list[Path] = [],  # noqa: B006
    encoding: str = "utf-8",
    protected: list[Path] = [],  # noqa: B006
    origins: list[Path] = [],  # noqa: B006
) -> None:
    """A language model trains on the `monolingual` files, but for the sentences of `protected`."""
    for part in chain.from_iterable(map(read_table, origins)):
        if problem := part.get("out_of_step"):
            raise UserError(f"{problem} To go on as it is, set `data.check_sides: false`.")
    of_sets = pairs_in(sets)
    trained, dropped = Copies(of_sets), Copies(of_sets)
    is_kept = np.isin(np.fromiter((row[: row.index("\t")] for row in read_rows(corpus)), int), kept_lines(binarized))
    for copies, wanted in ((trained, is_kept), (dropped, ~is_kept)):
        copies.count(compress(tracked(read_rows(corpus), "pairs", len(is_kept)), wanted), threads)
    left_out = guarded(pairs_in(protected), cleaning)
    texts = chain.from_iterable(read_lines(file, encoding) for file in monolingual)
    trained.count(tracked(texts, "lines", None), threads, lambda text: Pair(0, "", text * (text not in left_out)))
    rows, found = [], []
    for path in sets:
        pairs = list(read_pairs(path))
        kinds = [COPY if trained.of(pair) else NEAR_COPY if trained.are_near(pair) else None for pair in pairs]
        found += [(path.stem, pair.line, kind) for pair, kind in zip(pairs, kinds, strict=True) if kind]
        in_corpus = sum(bool(trained.of(pair) or dropped.of(pair)) for pair in pairs)
        counts = {"in_corpus": in_corpus, "in_training": kinds.count(COPY), "near_copies": kinds.count(NEAR_COPY)}
        rows.append({"set": path.stem, "sentences": len(pairs), **counts})
    for warning in [*_warnings(rows, must_not_leak, cleaning, lines), *_shared_with_validation(*sets)]:
        log.warning(warning)
    write_table(output, list(rows[0]), rows)
    columns = ["set", "line", "in_training"]
    write_table(lines, columns, (dict(zip(columns, row, strict=True)) for row in found))


def _warnings(rows: list[dict], must_not_leak: list[str], cleaning: Cleaning, lines: Path) -> Iterator[str]:
    for row in rows:
        name, of_set = row["set"], f"of the {row['sentences']:,} sentences of the set '{row['set']}'"
        leak = f"{row['in_training']:,} {of_set} are in the models' training text"
        if row["in_training"] and name in must_not_leak:
            raise UserError(
                f"{leak}, which was prepared before the set came or changed. Its scores would be too high. "
                f"Add '{name}' to `cleaning.drop_overlap` to train the models again without those sentences, or to "
                "`cleaning.keep_overlap` to keep the models and score only the other sentences."
            )
        if row["in_training"]:
            scored = f"only the other {rest:,} are" if (rest := row["sentences"] - row["in_training"]) else "it is not"
            cure = "move it to `cleaning.drop_overlap`" if cleaning.leaks else "set `cleaning.leaks: true`"
            yield f"{leak}, so {scored} scored. To train the models again without them, {cure}."
        if row["near_copies"] > _NOTABLE_SHARE * row["sentences"]:
            yield (
                f"{row['near_copies']:,} {of_set} lie within one word of a training sentence, so its scores are "
                f"higher than new text will get. {lines} lists them."
            )


def _shared_with_validation(valid: Path, *tests: Path) -> Iterator[str]:
    sentences = Sentences(read_pairs(valid))
    for test in tests:
        if (shared := sum(map(sentences.shares_with, read_pairs(test)))) > _NOTABLE_SHARE * count_rows(test):
            yield (
                f"{shared:,} sentences of the set '{test.stem}' are in the validation set too. That set chooses "
                "checkpoints and tunes MERT, so the scores are too high."
            )
