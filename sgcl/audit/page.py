"""The audit as one page that needs no other file. Its size does not grow with the corpus."""

from collections import defaultdict
from collections.abc import Sequence
from difflib import SequenceMatcher
from typing import NamedTuple

import numpy as np
from jinja2 import Environment, PackageLoader, StrictUndefined
from scipy.special import logit

from sgcl.audit.verdicts import Reason, Verdicts
from sgcl.config.audit import Audit
from sgcl.corpus.origins import Place
from sgcl.corpus.pairs import Pair, comparable
from sgcl.runtime.progress import duration

_EXAMPLES, _DIFFERENCES, _RIVALS = 1500, 1000, 500
_MOST_CHARTS = 12
_MOST_STRETCHES = 200
_BARS, _WIDEST_LOG_ODDS = 56, 14
# A corpus with this much noise in plain sight has more that only an encoder finds.
_ENCODER_HELPS_FROM = 0.05
# LaBSE on one core.
_CHARACTERS_PER_SECOND, _SECONDS_TO_START = 12_000, 30


class Example(NamedTuple):
    lists: set[str]
    """The page's lists that it was chosen for."""
    place: Place
    pair: Pair
    noise: float
    keep: bool
    suspicion: int
    to_mend: str


def choose_examples(verdicts: Sequence[Verdicts]) -> list[dict[int, set[str]]]:
    """For each corpus: what is to be mended, the pairs nearest the cut on both sides, and some from all over."""
    quota, chosen = max(_EXAMPLES // len(verdicts) // 15, 1), []
    for found in verdicts:
        reasons, scored = found.reason, []
        for is_on_side in (found.noise < found.cut, (found.noise >= found.cut) & (found.noise < 1)):
            members = np.flatnonzero(is_on_side & ~found.is_duplicate)
            scored.append(members[np.argsort(abs(found.noise[members] - found.cut), kind="stable")[: 3 * quota]])
        for reason in set(Reason) - {Reason.DUPLICATE}:
            members = np.flatnonzero(reasons == reason)
            scored.append(members[:: len(members) // quota + 1])
        different = np.flatnonzero(found.has_difference)
        different = different[np.argsort(found.keep[different], kind="stable")[: _DIFFERENCES // len(verdicts) + 1]]
        rivals = np.flatnonzero(found.rival >= 0)[: _RIVALS // len(verdicts) + 1]
        lists = defaultdict(set)
        wanted = {"scores": scored, "differences": [different], "rivals": [rivals, found.rival[rivals]]}
        for name, groups in wanted.items():
            for index in np.concatenate(groups).tolist():
                lists[index].add(name)
        chosen.append(dict(lists))
    return chosen


def render_page(verdicts: Sequence[Verdicts], examples: Sequence[Example], languages: tuple[str, str]) -> str:
    templates = Environment(
        loader=PackageLoader("sgcl", "."), autoescape=True, undefined=StrictUndefined, trim_blocks=True
    )
    cut, pairs = verdicts[0].cut, sum(len(found.noise) for found in verdicts)
    scored = sorted((one for one in examples if "scores" in one.lists), key=lambda one: abs(one.noise - cut))
    stretches = [stretch for found in verdicts for stretch in found.stretches]
    return templates.get_template("audit/page.html").render(
        verdicts=verdicts,
        languages=languages,
        cut=cut,
        pairs=pairs,
        share=sum(found.share * len(found.noise) for found in verdicts) / pairs,
        dropped=sum(found.dropped for found in verdicts),
        Reason=Reason,
        differences=sorted((one for one in examples if "differences" in one.lists), key=lambda one: one.keep),
        difference_count=sum(int(found.has_difference.sum()) for found in verdicts),
        rivals=_by_source([one for one in examples if "rivals" in one.lists]),
        rival_count=sum(int((found.rival >= 0).sum()) for found in verdicts),
        encoder_time=_encoder_time(verdicts),
        charts=[(found.corpus.name, _bars(found)) for found in verdicts[:_MOST_CHARTS]],
        place=_place,
        stretches=sorted(sorted(stretches, key=lambda one: one[0].line - one[1].line)[:_MOST_STRETCHES]),
        stretch_count=len(stretches),
        above=[example for example in scored if example.noise >= cut],
        below=[example for example in scored if example.noise < cut],
    )


def _by_source(examples: list[Example]) -> list[list[Example]]:
    """The translations of each source. Those that have the least in common come first."""
    groups = defaultdict(list)
    for example in examples:
        groups[comparable(example.pair.source)].append(example)

    def likeness(group: list[Example]) -> float:
        return min(SequenceMatcher(None, group[0].pair.target[:200], one.pair.target[:200]).ratio() for one in group)

    return sorted(groups.values(), key=likeness)


def _encoder_time(verdicts: Sequence[Verdicts]) -> str | None:
    """How long an encoder would take, if it is likely to help."""
    if any(found.had_encoder for found in verdicts) or all(found.share < _ENCODER_HELPS_FROM for found in verdicts):
        return None
    characters = sum(found.characters * min(Audit().encoded_pairs / len(found.noise), 1) for found in verdicts)
    return duration(_SECONDS_TO_START + characters / _CHARACTERS_PER_SECOND)


def _place(noise: np.ndarray | float) -> np.ndarray:
    """From 0 to 1 along an axis of log-odds, which spreads out the scores near both ends."""
    return np.clip(logit(noise) / _WIDEST_LOG_ODDS / 2 + 0.5, 0, 1)


def _bars(found: Verdicts) -> list[tuple[int, float]]:
    """Each bar's pairs, and its height from 0 to 1."""
    counts = np.histogram(_place(found.noise[~found.is_duplicate]), _BARS, (0, 1))[0]
    return list(zip(counts.tolist(), np.sqrt(counts / max(counts.max(), 1)).tolist(), strict=True))
