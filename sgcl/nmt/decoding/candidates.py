"""K-best candidates with their features, from a search under MERT's weights."""

from sgcl.config.decoder_parts import DecoderParts
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.nmt.decoding.features import FeatureSet
from sgcl.nmt.decoding.searching import Subwords, translate
from sgcl.nmt.devices import Device
from sgcl.runtime.progress import Progress


class Candidates:
    """Finding and scoring are separate calls, so that a caller can skip candidates that it has scored before."""

    def __init__(self, parts: DecoderParts, device: Device) -> None:
        self._parts, self._device = parts, device
        self._plain = plain_text_writer(parts.language, parts.text)
        self._features = FeatureSet(parts.checkpoints, parts.lexicon, device)

    def find(self, sources: list[str], weights: dict[str, float]) -> list[tuple[int, str]]:
        """Each distinct candidate as subwords, with its sentence's number. `weights` are by label."""
        beam = self._parts.settings.candidates
        by_feature = {feature: weights[feature.label] for feature in self._parts.features}

        def search(batch: list[Subwords]) -> list[list[Subwords]]:
            return [[subwords for subwords, _ in found] for found in self._features.search(by_feature, beam, batch)]

        batch_tokens = self._device.beam_tokens(beam, len(self._parts.checkpoints))
        lists = translate(search, sources, batch_tokens, Progress("sentences", len(sources)))
        return [(sentence, candidate) for sentence, found in enumerate(lists) for candidate in dict.fromkeys(found)]

    def score(self, sources: list[str], candidates: list[tuple[int, str]]) -> list[list]:
        """A row for each candidate: its sentence's number, its plain text and its features."""
        numbers, texts = [number for number, _ in candidates], [text for _, text in candidates]
        values = self._features.values(self._parts.features, [sources[number] for number in numbers], texts)
        return [*map(list, zip(numbers, map(self._plain, texts), values.round(5).tolist(), strict=True))]
