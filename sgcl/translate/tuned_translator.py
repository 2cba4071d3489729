"""Translating under MERT's weights, as the step `translate_tuned` does."""

from sgcl.config.decoder_parts import DecoderParts
from sgcl.translate.engine import Engine, Translate
from sgcl.translate.text_files import TextFiles


def tuned_translator(
    parts: DecoderParts, weights: dict[str, float], text: TextFiles, tag: str | None, engine: Engine
) -> Translate:
    # These bring in numba, which no other system needs.
    from sgcl.mert import rerank
    from sgcl.mert.neural_decoder import as_lists

    text.mention_tags(tag)
    encode, vector = text.encoder(tag), [weights[label] for label in parts.labels]
    engine.ask("load_tuned", parts=parts.model_dump_json(), weights=weights)
    return lambda lines: rerank(as_lists(engine.ask("search", sources=[*map(encode, lines)]), lines, parts), vector)
