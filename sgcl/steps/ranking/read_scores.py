"""Take each training pair's score from the user's file."""

import math
import re
from itertools import islice
from pathlib import Path

import numpy as np

from sgcl.config.systems.rankings import Ranking
from sgcl.corpus.companions import lines_for_kept_pairs, texts_of
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.errors import UserError
from sgcl.results.ranking_tables import write_scores

_LONGEST_HEADING = 5
_NUMBER = re.compile(r"""["']?[-+−]?([.,]?\d|nan\b|inf(inity)?\b)""", re.IGNORECASE)
# As R, pandas, spreadsheets and databases write a missing score. Such a line is no title.
_MISSING = re.compile(r"""["']?(<?n/?a>?|none|null|nil|missing|\\N|#(n/a|[\w/]+[!?])|[-.?])["']?""", re.IGNORECASE)


def main(corpus: Path, binarized: Path, ranking: Ranking, output: Path) -> None:
    path, lines = Path(str(ranking.file)), kept_lines(binarized)
    found = lines_for_kept_pairs(path, ranking.encoding, corpus, lines, _heading(path, ranking.encoding))
    write_scores(output, lines, np.fromiter((_score(path, *line) for line in found), np.float64))


def _heading(path: Path, encoding: str) -> int:
    """How many lines at the top are titles. Empty lines after the last title stand for empty pairs."""
    heading = 0
    for number, text in enumerate(islice(texts_of(path, encoding), _LONGEST_HEADING), 1):
        if _NUMBER.match(text) or _MISSING.fullmatch(text):
            break
        heading = number if text else heading
    return heading


def _score(path: Path, number: int, text: str) -> float:
    try:
        score = float(text.strip("\"'").replace("−", "-"))
    except ValueError:
        score = math.nan
    if not math.isfinite(score):
        hint = " Give one column, with a point for decimals." if re.search(r"[,; ]", text) else ""
        raise UserError(f"{path}, line {number}: {text[:40]!r} is not a finite number.{hint}")
    return score
