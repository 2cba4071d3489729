"""The audit as one page that needs no other file. Its size does not grow with the corpus."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.special import logit

from sgcl.audit.verdicts import Reason, Verdicts
from sgcl.corpus.pairs import Pair

_EXAMPLES = 1500
_MOST_CHARTS = 12
_MOST_STRETCHES = 200
_BARS, _WIDEST_LOG_ODDS = 56, 14


class Example(NamedTuple):
    corpus: str
    pair: Pair
    noise: float
    keep: bool
    suspicion: str


def choose_examples(verdicts: Sequence[Verdicts]) -> list[set[int]]:
    """For each corpus: the pairs nearest the cut on both sides, and some kept and dropped ones from all over."""
    quota, chosen = max(_EXAMPLES // len(verdicts) // 15, 1), []
    for found in verdicts:
        groups = []
        for is_on_side in (found.noise < found.cut, (found.noise >= found.cut) & (found.noise < 1)):
            members = np.flatnonzero(is_on_side)
            groups.append(members[np.argsort(abs(found.noise[members] - found.cut), kind="stable")[: 3 * quota]])
        reasons = found.reason
        for reason in Reason:
            members = np.flatnonzero(reasons == reason)
            groups.append(members[:: len(members) // quota + 1])
        chosen.append(set(np.concatenate(groups).tolist()))
    return chosen


def render_page(
    verdicts: Sequence[Verdicts],
    stretches: Sequence[tuple[str, int, int, int]],
    examples: Sequence[Example],
    languages: tuple[str, str],
) -> str:
    templates = Environment(
        loader=PackageLoader("sgcl", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    cut, pairs = verdicts[0].cut, sum(len(found.noise) for found in verdicts)
    by_distance = sorted(examples, key=lambda example: abs(example.noise - cut))
    return templates.get_template("audit/page.html").render(
        verdicts=verdicts,
        languages=languages,
        cut=cut,
        pairs=pairs,
        kept=sum(int(found.keep.sum()) for found in verdicts),
        share=sum(found.share * len(found.noise) for found in verdicts) / pairs,
        reasons=list(Reason)[1:],
        charts=[(found.name, _bars(found.noise)) for found in verdicts[:_MOST_CHARTS]],
        place=_place,
        stretches=sorted(sorted(stretches, key=lambda stretch: stretch[1] - stretch[2])[:_MOST_STRETCHES]),
        stretch_count=len(stretches),
        above=[example for example in by_distance if example.noise >= cut],
        below=[example for example in by_distance if example.noise < cut],
    )


def _place(noise: np.ndarray | float) -> np.ndarray:
    """From 0 to 1 along an axis of log-odds, which spreads out the scores near both ends."""
    return np.clip(logit(noise) / _WIDEST_LOG_ODDS / 2 + 0.5, 0, 1)


def _bars(noise: np.ndarray) -> list[tuple[int, float]]:
    """Each bar's pairs, and its height from 0 to 1."""
    counts = np.histogram(_place(noise), _BARS, (0, 1))[0]
    return list(zip(counts.tolist(), np.sqrt(counts / counts.max()).tolist(), strict=True))
