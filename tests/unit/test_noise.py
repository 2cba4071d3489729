"""`noise`: each kind does what its name says, to just the listed pairs."""

from collections import Counter

import numpy as np
import pytest
from pydantic import ValidationError

from sgcl.config.data import Noise
from sgcl.corpus.cleaning.markup import has_broken_encoding, has_markup_fault
from sgcl.corpus.generated.noise import with_noise
from sgcl.corpus.pairs import Pair

PAIRS = [Pair(n, f"s{n}", " ".join(f"{word}{n}" for word in "äbcdefgh")) for n in range(1000)]


def spoilt(**settings):
    return list(with_noise(lambda: PAIRS, len(PAIRS), Noise(**settings)))


def test_each_kind_spoils_its_share_in_its_own_way():
    sources, rows = {pair.source for pair in PAIRS}, {pair.target: pair.line for pair in PAIRS}
    checks = {
        "misaligned": lambda new, old: rows[new.target] != old.line,
        "slipped": lambda new, old: (old.line - rows[new.target]) % 50 in (1, 2, 3),
        "wrong_language": lambda new, old: new.target in sources and new.target != old.source,
        "copied": lambda new, old: new.target == old.source,
        "cut_short": lambda new, old: old.target.startswith(f"{new.target} "),
        "garbled": lambda new, old: new != old and sorted(new.target.split()) == sorted(old.target.split()),
        "markup": lambda new, old: has_markup_fault(new) or has_broken_encoding(new.target),
        "duplicate": lambda new, old: new.source == f"s{rows[new.target]}" and rows[new.target] < old.line,
    }
    found = spoilt(**dict.fromkeys(checks, "5%"))
    counts = Counter(kind for _, kind in found)
    assert counts == pytest.approx({None: 600, **dict.fromkeys(checks, 50)}, abs=2)
    for (new, kind), old in zip(found, PAIRS, strict=True):
        assert new.line == old.line and (checks[kind](new, old) if kind else new == old)


def test_misaligned_alone_keeps_the_draw_that_stored_results_rest_on():
    chosen = np.random.default_rng(7).permutation(1000)[:300]
    found = spoilt(misaligned=0.3, seed=7)
    assert [found[row][0].target for row in np.roll(chosen, -1)] == [PAIRS[row].target for row in chosen]


@pytest.mark.parametrize("shares", [{}, {"misaligned": 0.6, "garbled": 0.5}])
def test_no_noise_and_only_noise_are_refused(shares):
    with pytest.raises(ValidationError, match="at least one kind"):
        Noise(**shares)


@pytest.mark.parametrize(
    "text", ["„Spaß“, sagte er", "též“", "SÃO PAULO", "a < b & c > d", "l&apos; eau", "Größe: 5 €"]
)
def test_sound_text_is_not_taken_for_markup_or_a_broken_encoding(text):
    assert not has_markup_fault(Pair(1, "Plain text.", text)) and not has_broken_encoding(text)
