"""Each sentence's list for MERT: the candidates of several searches, with their features."""

from collections import Counter
from functools import partial
from itertools import chain

import numpy as np

from sgcl.config.decoder_parts import DecoderParts, Searches
from sgcl.config.mert import CONSENSUS, PLAIN_ENSEMBLE
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.metrics.consensus import mean_chrf
from sgcl.nmt.decoding.features import FeatureSet
from sgcl.nmt.decoding.sampling import sampled
from sgcl.nmt.decoding.searching import Search, translate
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.search import ensemble_search
from sgcl.runtime.progress import Progress


class Candidates:
    def __init__(self, parts: DecoderParts, device: Device, is_training_set: bool) -> None:
        self._parts, self._device = parts, device
        self._plain = plain_text_writer(parts.language, parts.text)
        self._features = FeatureSet(parts.checkpoints, parts.lexicon, parts.memory, device, is_training_set)

    def lists(self, sources: list[str], searches: dict) -> list[list[tuple[str, str, list[float]]]]:
        """For each source, its distinct candidates: as subwords, as plain text, and their features."""
        lists, samples = self._found(sources, Searches.model_validate(searches))
        texts = [list(map(self._plain, found)) for found in lists]
        repeated = [source for source, found in zip(sources, lists, strict=True) for _ in found]
        features = [feature for feature in self._parts.features if feature != CONSENSUS]
        columns = dict(zip(features, self._features.values(features, repeated, [*chain(*lists)]).T, strict=True))
        sizes = np.array([*map(len, lists)])
        if PLAIN_ENSEMBLE in columns:
            # The ensemble's own translation comes first, so it wins by this feature even if its beam has missed one.
            own = columns[PLAIN_ENSEMBLE][sizes.cumsum() - sizes]
            columns[PLAIN_ENSEMBLE] = np.minimum(columns[PLAIN_ENSEMBLE], own.repeat(sizes))
        if CONSENSUS in self._parts.features:
            columns[CONSENSUS] = np.concatenate([*map(_consensus, sources, lists, texts, samples)])
        rows = iter(np.column_stack([columns[feature] for feature in self._parts.features]).round(5).tolist())
        return [[*zip(found, plain, rows, strict=False)] for found, plain in zip(lists, texts, strict=True)]

    def _found(self, sources: list[str], searches: Searches) -> tuple[list[list[str]], list[list[str]]]:
        """Each source's distinct candidates, and its samples with their repeats."""
        models, width = self._features.forward_models, self._parts.settings.candidates

        def run(search: Search, beam: int) -> list[list[str]]:
            batch_tokens = self._device.beam_tokens(beam, len(self._parts.checkpoints))
            return translate(search, sources, batch_tokens, Progress("sentences", len(sources)))

        beams = [run(ensemble_search(models, searches.beam), searches.beam)] if searches.beam else []
        for weights in searches.steering:
            by_feature = {feature: weights.get(feature.label, 0.0) for feature in self._parts.features}
            beams.append(run(partial(self._features.search, by_feature, width), width))
        count = searches.samples
        samples = run(partial(sampled, models, count), count) if count else [[] for _ in sources]
        return [[*dict.fromkeys(chain(*found))] for found in zip(*beams, samples, strict=True)], samples


def _consensus(source: str, candidates: list[str], texts: list[str], samples: list[str]) -> np.ndarray:
    """Times the source's length, since the features that it is weighed against grow with that too."""
    times = Counter(samples or candidates)
    return len(source.split()) * mean_chrf(texts, np.array([times[one] for one in candidates]) / times.total())
