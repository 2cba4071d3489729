"""What tokenizing and joining alone cost: the score of a perfect model, which writes the references' own words."""

from collections import Counter
from collections.abc import Callable, Sequence
from typing import NamedTuple

from sgcl.config.text import Text
from sgcl.corpus.pairs import composed, single_spaced
from sgcl.corpus.tokenization.text_revisions import language_rules
from sgcl.corpus.tokenization.tokenizer import detokenizer, tokenizer
from sgcl.metrics.scorer import Scorer

_TOLERATED_LOSS = 1.0
# BLEU over characters is blind to spaces, so it misses a script that is torn apart.
_LEAST_EXACT_SHARE = 0.5
_EXACT_SETTINGS = {"reversible": True, "normalize_punctuation": False, "remove_chinese_spaces": False}


class RoundTrip(NamedTuple):
    bleu: float
    exact: float
    """The share of the sentences that come back as they were, apart from doubled spaces and how accents are stored."""
    warning: str | None


def round_trip(
    references: Sequence[str], language: str, text: Text, through: Callable[[str], str] | None = None
) -> RoundTrip:
    """`through` cuts words into a pretrained model's subwords and joins them. sgcl's own lose nothing that way."""
    tokenize, detokenize = tokenizer(language, text), detokenizer(language, text)
    returned = [through(words) if through else detokenize(words.split()) for words in map(tokenize, references)]
    scorer, alone = Scorer(language, text.lowercase), [(reference,) for reference in references]
    # References of under four words score 0 even against themselves.
    bleu, ceiling = scorer.bleu(returned, alone), scorer.bleu(references, alone)
    expected = [composed(single_spaced(reference)) for reference in references]
    expected = list(map(language_rules(language).lower, expected)) if text.lowercase else expected
    exact = sum(map(str.__eq__, map(composed, returned), expected)) / len(references)
    if ceiling - bleu > _TOLERATED_LOSS:
        loss = f"a perfect model would score only {bleu:.1f} BLEU on the validation set"
    elif exact < _LEAST_EXACT_SHARE and scorer.tokenizer == "char":
        loss = f"a perfect model would write {1 - exact:.0%} of the validation set with wrong spaces"
    else:
        return RoundTrip(bleu, exact, None)
    if through:
        lost = Counter("".join(expected)) - Counter("".join(returned))
        shown = " ".join(character for character, _ in lost.most_common(10))
        return RoundTrip(bleu, exact, f"{loss}, since the subwords of `model.start_from` lose or change: {shown}")
    mends = [
        f"`text.{key}: {str(value).lower()}`" for key, value in _EXACT_SETTINGS.items() if getattr(text, key) != value
    ]
    cause = f"since its '{language}' text does not come back as it was from tokenizing and joining"
    return RoundTrip(bleu, exact, f"{loss}, {cause}. Set {' and '.join(mends) or '`text.lowercase: false`'}.")
