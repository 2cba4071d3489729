"""Put several kinds of noise into a corpus, and tell which pair got which."""

from collections.abc import Callable, Iterable, Iterator
from random import Random

import numpy as np

from sgcl.config.data import Noise
from sgcl.corpus.generated import corruptions
from sgcl.corpus.pairs import Pair
from sgcl.errors import UserError

_STRETCH = 50
_LARGEST_OFFSET = 3
_EDITS = {"cut_short": corruptions.cut_short, "garbled": corruptions.shuffled, "markup": corruptions.marked_up}


def with_noise(read: Callable[[], Iterable[Pair]], total: int, noise: Noise) -> Iterator[tuple[Pair, str | None]]:
    """Each of the `total` pairs, with its kind of noise. A pair that an edit cannot change counts as clean."""
    kinds, lenders = _choose(total, noise)
    wanted, rng = set(lenders.values()), Random(noise.seed)
    lent = {row: pair for row, pair in enumerate(read()) if row in wanted}
    for row, pair in enumerate(read()):
        kind = kinds.get(row)
        if kind in _EDITS:
            target = _EDITS[kind](pair.target, rng)
            yield pair._replace(target=target), kind if target != pair.target else None
        elif kind == "duplicate":
            yield lent[lenders[row]]._replace(line=pair.line), kind
        elif kind:
            lender = pair if kind == "copied" else lent[lenders[row]]
            yield pair._replace(target=lender.source if kind in ("copied", "wrong_language") else lender.target), kind
        else:
            yield pair, None


def _choose(total: int, noise: Noise) -> tuple[dict[int, str], dict[int, int]]:
    """By row: the kind of noise, and the row that lends its text."""
    rng, kinds, lenders = np.random.default_rng(noise.seed), {}, {}
    order, shares = rng.permutation(total), noise.shares
    if share := shares.pop("slipped", None):
        if not (stretches := min(round(share * total / _STRETCH), total // _STRETCH)):
            raise UserError(f"noise.slipped: this share of {total} pairs is less than one stretch of {_STRETCH}")
        for block in rng.permutation(total // _STRETCH)[:stretches].tolist():
            rows, offset = range(block * _STRETCH, (block + 1) * _STRETCH), int(rng.integers(_LARGEST_OFFSET)) + 1
            kinds.update(dict.fromkeys(rows, "slipped"))
            lenders.update({row: rows[place - offset] for place, row in enumerate(rows)})
        order = order[~np.isin(order, list(kinds))]
    for kind, share in shares.items():
        chosen, order = order[: round(share * total)].tolist(), order[round(share * total) :]
        if kind == "duplicate":
            # The original stands earlier and is clean, so it is the repeat that cleaning drops.
            clean = np.sort(order)
            chosen = [row for row in chosen if len(clean) and row > clean[0]]
            lenders.update({row: int(clean[np.searchsorted(clean, row) - 1]) for row in chosen})
        elif kind in ("misaligned", "wrong_language"):
            if len(chosen) < 2:
                raise UserError(f"noise.{kind}: this share of {total} pairs leaves no two to exchange their targets")
            # In a ring, so that none keeps its own.
            lenders.update({row: chosen[place - 1] for place, row in enumerate(chosen)})
        kinds.update(dict.fromkeys(chosen, kind))
    return kinds, lenders
