"""What tokenizing and joining alone cost: the BLEU of a perfect model, which writes the references' own words."""

from collections.abc import Sequence

from sgcl.config.text import Text
from sgcl.corpus.text_revisions import LATEST_REVISION
from sgcl.corpus.tokenizing import detokenizer, tokenizer
from sgcl.metrics.scorer import Scorer

TOLERATED_LOSS = 1.0


def round_trip_bleu(references: Sequence[str], language: str, text: Text, revision: int = LATEST_REVISION) -> float:
    """Subwords play no part in it: they always join to the same text as their words."""
    tokenize, detokenize = tokenizer(language, text, revision), detokenizer(language, text, revision)
    returned = [detokenize(tokenize(reference).split()) for reference in references]
    return Scorer(language, text.lowercase).bleu(returned, [(reference,) for reference in references])


def round_trip_warning(references: Sequence[str], language: str, text: Text) -> str | None:
    """What to tell the user if more than `TOLERATED_LOSS` is lost."""
    # References of under four words score 0 even against themselves.
    ceiling = Scorer(language, text.lowercase).bleu(references, [(reference,) for reference in references])
    bleu = round_trip_bleu(references, language, text)
    if ceiling - bleu <= TOLERATED_LOSS:
        return None
    exact = {"reversible": True, "normalize_punctuation": False, "remove_chinese_spaces": False}
    mends = {key: value for key, value in exact.items() if getattr(text, key) != value}
    advice = " and ".join(f"`text.{key}: {str(value).lower()}`" for key, value in mends.items())
    return (
        f"a perfect model would score only {bleu:.1f} BLEU on the validation set, since its '{language}' text "
        f"does not come back as it was from tokenizing and joining. Set {advice or '`text.lowercase: false`'}."
    )
