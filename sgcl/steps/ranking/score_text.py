"""Score each training pair by a criterion that needs no translation model."""

from pathlib import Path
from pkgutil import resolve_name

import numpy as np

from sgcl.config.systems.rankings import Ranking
from sgcl.corpus.subwords.binarized import kept_lines, read_side, read_symbols
from sgcl.corpus.subwords.pieces import are_pieces, word_marks
from sgcl.curriculum.criteria import TEXT_CRITERIA
from sgcl.curriculum.criteria.sentences import Sentences
from sgcl.errors import UserError
from sgcl.results.ranking_tables import write_scores


def main(binarized: Path, ranking: Ranking, output: Path) -> None:
    lines = kept_lines(binarized)
    if len(lines) < 2:
        raise UserError("a single training pair cannot be ranked")
    side = ranking.side if ranking.criterion == "cross-entropy" else "source"
    sides = ["source", "target"] if side == "both" else [side]
    criterion = resolve_name(TEXT_CRITERIA[ranking.criterion])
    scores = np.sum([criterion(_sentences(binarized, side)) for side in sides], axis=0)
    write_scores(output, lines, scores.round(4))


def _sentences(binarized: Path, side: str) -> Sentences:
    symbols = read_symbols(binarized, side)
    return Sentences(*read_side(binarized, side), np.array(word_marks(symbols)), marks_starts=are_pieces(symbols))
