"""Draw a validation or test set from the training corpus. Cleaning then takes it out of training."""

import logging
from itertools import compress
from pathlib import Path

import numpy as np

from sgcl.config.audit import Audit
from sgcl.corpus.cleaning.held_out import candidates, choose, draw_unchecked, without_near_copies
from sgcl.corpus.cleaning.overlap import Copies
from sgcl.corpus.pairs import Pair, comparable, count_rows, pairs_in, read_pairs, read_rows, write_pairs
from sgcl.errors import UserError
from sgcl.runtime.progress import tracked

log = logging.getLogger(__name__)
# The audit learns from the pairs that it judges, and takes most of this step's time.
_AUDITED_PER_PAIR, _FEWEST_AUDITED = 3, 3000


def main(
    corpus: Path,
    taken: list[Path],
    size: int,
    seed: int,
    threads: int,
    output: Path,
    languages: tuple[str, str] | None = None,
) -> None:
    """Without `languages`, as under `cleaning.leaks: false`, the pairs are drawn unchecked."""
    total = count_rows(corpus)
    pairs, most = tracked(read_pairs(corpus), "pairs", total), total // 10
    if languages:
        copies = Copies(drawn := candidates(pairs, size, seed, output.stem))
        copies.count(tracked(read_rows(corpus), "pairs searched for copies", total), threads)
        drawn = without_near_copies(drawn, copies, min(size, most))[: max(_AUDITED_PER_PAIR * size, _FEWEST_AUDITED)]
        drawn = choose(_without_noise(drawn, languages, threads), copies, size, most, pairs_in(taken))
    else:
        drawn = draw_unchecked(pairs, min(size, most), seed, pairs_in(taken))
    if not drawn:
        raise UserError(
            f"{total} training pairs are too few, or too alike, to hold any out. Give `data.valid` and `data.test`."
        )
    if len(drawn) < size:
        cause = "small" if len(drawn) == most else "small or too repetitive"
        log.warning(f"held out {len(drawn):,} pairs and not {size:,}: the corpus of {total:,} is too {cause} for more")
    write_pairs(output, drawn)


def _without_noise(pairs: list[Pair], languages: tuple[str, str], threads: int) -> list[Pair]:
    """By the default audit, so that the settings of `audit` and `cleaning` can be compared on the same sets."""
    from sgcl.audit.auditing import audit
    from sgcl.audit.verdicts import RawCorpus

    if not pairs:
        return pairs
    # Its cautions would speak of this sample, and not of the corpus.
    logging.getLogger("sgcl.audit").setLevel(logging.ERROR)
    plain = [pair.rewritten(comparable) for pair in pairs]
    [found] = audit([RawCorpus("the candidates", lambda: plain)], languages, Audit(), threads)
    # Where it calls most pairs noise, it may have misjudged the language. The better half will do.
    return list(compress(pairs, found.keep if found.keep.mean() > 0.5 else found.noise <= np.median(found.noise)))
