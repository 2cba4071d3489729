"""Score a guide's translation of each training pair against the reference as it was read."""

from collections.abc import Callable, Iterator
from itertools import chain, zip_longest
from pathlib import Path

import numpy as np

from sgcl.config.curriculum import Scoring
from sgcl.config.text import Text
from sgcl.corpus.marks import unmarked
from sgcl.corpus.pairs import Pair, format_pair, parse_pair, read_rows, rows_of_lines, single_spaced
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.corpus.subwords.pieces import with_spaces_restored
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.errors import UserError
from sgcl.metrics.recovery import recovery_scorer
from sgcl.runtime.atomic import text_output
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked


def main(
    shards: list[Path],
    corpus: Path,
    binarized: Path,
    language: str,
    text: Text,
    recovery: Scoring,
    threads: int,
    scores: Path,
    translations: Path,
) -> None:
    writers: dict[str, Callable[[str], str]] = {
        "subwords": plain_text_writer(language, text),
        "pieces": lambda pieces: single_spaced(with_spaces_restored(pieces)),
    }
    plain = writers.get(recovery.written, str)
    references = (parse_pair(row).target for row in read_rows(corpus))
    scores_of = recovery_scorer(recovery.metric, language, text.lowercase, recovery.smoothing, references)

    def score(rows: list[tuple[str, str]]) -> tuple[str, str]:
        pairs = [parse_pair(original) for _, original in rows]
        hypotheses = [plain(parse_pair(decoded).target) for decoded, _ in rows]
        hypotheses = list(map(unmarked, hypotheses, pairs)) if text.marks else hypotheses
        values = scores_of(hypotheses, [pair.target for pair in pairs])
        score_rows, translation_rows = [], []
        for pair, hypothesis, value in zip(pairs, hypotheses, values, strict=True):
            score_rows.append(f"{pair.line}\t{value:.4f}\n")
            translation_rows.append(format_pair(Pair(pair.line, pair.source, hypothesis, (pair.target,))) + "\n")
        return "".join(score_rows), "".join(translation_rows)

    lines = kept_lines(binarized)
    rows = tracked(_matched_by_line(shards, corpus, lines), "pairs", len(lines))
    with text_output(scores) as score_file, text_output(translations) as translation_file:
        score_file.write("line\tscore\n")
        for score_rows, translation_rows in map_chunks(score, rows, threads):
            score_file.write(score_rows)
            translation_file.write(translation_rows)


def _matched_by_line(shards: list[Path], corpus: Path, lines: np.ndarray) -> Iterator[tuple[str, str]]:
    """Each decoded row with its row of the corpus. Every kept pair must have exactly one, in order."""
    decoded = chain.from_iterable(((shard, row) for row in read_rows(shard)) for shard in shards)
    originals = rows_of_lines(corpus, lines)
    previous_shard = shards[0]
    for line, found in zip_longest(lines, decoded):
        shard, row = found or (shards[-1], "")
        if not row.startswith(f"{line}\t") or row.count("\t") != 2:
            suspects = " and ".join(dict.fromkeys(map(str, (previous_shard, shard))))
            raise UserError(
                f"the translations leave the order of the corpus at its line {line or lines[-1]}. "
                f"Delete {suspects} and run again."
            )
        previous_shard = shard
        yield row, next(originals)
