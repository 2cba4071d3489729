"""The decoder of the system `mert`. Its searches run in the model environment, which lacks numba."""

import operator
from collections.abc import Callable, Sequence
from itertools import chain
from typing import Any, NamedTuple

from sgcl.config.decoder_parts import DecoderParts, Searches, Tuning
from sgcl.config.mert import MEMORY, PLAIN_ENSEMBLE, label_of
from sgcl.metrics.own_metrics import own_scores

Search = Callable[[list[str], list[str]], list[list[tuple[str, float]]]]
# Beside the forward models, whose weights sum to 1. The memory's best weight differs between corpora, so it gets two.
# The last search seeks longer translations.
_STEERING = [
    {MEMORY.name: 3.0},
    {MEMORY.name: 1.5},
    {"lexical": 0.25, "language_model": 0.2, "subword_count": 1.6},
]


class Candidate(NamedTuple):
    subwords: str
    text: str
    features: list[float]


def searches_for(parts: DecoderParts, beam: int) -> Searches:
    settings, names = parts.settings, [feature.name for feature in parts.features]
    models = {label_of(name): 1 / len(parts.forward_systems) for name in parts.forward_systems}
    steering = [models | {label_of(name): one[name] for name in one if name in names} for one in _STEERING]
    distinct = [one for number, one in enumerate(steering) if one not in steering[:number]]
    return Searches(beam=beam, steering=distinct[: settings.rounds - 1], samples=settings.samples)


def plain_ensemble(parts: DecoderParts, beam: int) -> Tuning:
    weights = dict.fromkeys(parts.labels, 0.0) | {PLAIN_ENSEMBLE.label: 1.0}
    return Tuning(weights=weights, searches=Searches(beam=beam))


class NeuralDecoder:
    def __init__(self, parts: DecoderParts, searches: Searches, process: Any, is_training_set: bool = False) -> None:
        """`process` is a `ModelProcess`."""
        self.parts, self._searches, self._process = parts, searches, process
        self._labels = parts.labels
        self._first_model = self._labels.index(label_of(parts.forward_systems[0]))
        process.ask("load_tuned", parts=parts.model_dump(), is_training_set=is_training_set)

    def lists(self, sources: list[str], raw: list[str]) -> list[list[Candidate]]:
        """The candidates of each source. `sources` are subwords, and only the user's own features read `raw`."""
        found = self._process.ask("lists", sources=sources, searches=self._searches.model_dump()) if sources else []
        lists = [[Candidate(*row) for row in rows] for rows in found]
        for name, program in self.parts.settings.own_features.items():
            lines = [(source, one.text) for source, some in zip(raw, lists, strict=True) for one in some]
            for candidate, value in zip(chain(*lists), own_feature(name, program, lines), strict=True):
                candidate.features.append(value)
        return lists

    def ranked(self, candidates: Sequence[Candidate], weights: dict[str, float]) -> list[tuple[str, float]]:
        """Their subwords, each with the first model's score per subword. Of equals, the earlier comes first."""
        vector = [weights.get(label, 0.0) for label in self._labels]
        by_score = sorted(candidates, key=lambda one: -sum(map(operator.mul, one.features, vector)))
        return [(one.subwords, one.features[self._first_model] / (len(one.subwords.split()) + 1)) for one in by_score]

    def search_under(self, weights: dict[str, float]) -> Search:
        return lambda sources, raw: [self.ranked(candidates, weights) for candidates in self.lists(sources, raw)]


def own_feature(name: str, program: str, rows: list[tuple[str, str]]) -> list[float]:
    # `sgcl translate` may run in a folder that it cannot write to.
    return own_scores(f"mert.own_features.{name}", program, rows, folder=None).tolist()
