"""K-best candidates with their features, from a search under MERT's weights."""

from collections.abc import Callable

from sgcl.config.decoder_parts import DecoderParts
from sgcl.corpus.subwords import plain_text_writer
from sgcl.corpus.text_revisions import LATEST_REVISION
from sgcl.nmt.decoding.features import FeatureSet
from sgcl.nmt.decoding.searching import Subwords, translate
from sgcl.nmt.devices import Device
from sgcl.runtime.progress import Progress


def candidate_search(parts: DecoderParts, weights: dict[str, float], device: Device) -> Callable[[list[str]], list]:
    """A function from sources to a row for each candidate: its sentence's number, its text and its features."""
    beam, plain = (
        parts.settings.candidates,
        plain_text_writer(parts.language, parts.text, parts.text_revision or LATEST_REVISION),
    )
    features = FeatureSet(parts.checkpoints, parts.lexicon, device)
    by_feature = {feature: weights[feature.label] for feature in parts.features}

    def search(batch: list[Subwords]) -> list[list[Subwords]]:
        return [[subwords for subwords, _ in found] for found in features.search(by_feature, beam, batch)]

    def rows_of(sources: list[str]) -> list:
        batch_tokens = device.beam_tokens(beam, len(parts.checkpoints))
        lists = translate(search, sources, batch_tokens, Progress("sentences", len(sources)))
        rows = [(sentence, candidate) for sentence, found in enumerate(lists) for candidate in dict.fromkeys(found)]
        values = features.values(parts.features, [sources[number] for number, _ in rows], [text for _, text in rows])
        records = zip(rows, values.round(5).tolist(), strict=True)
        return [[sentence, plain(candidate), row] for (sentence, candidate), row in records]

    return rows_of
