"""Words to subwords and back, by subword-nmt or SentencePiece. A subword that ends in `@@` goes on in the next."""

from collections.abc import Callable, Container
from itertools import islice
from pathlib import Path

from sgcl.config.text import PART_BREAK, Bpe, Text
from sgcl.corpus import subword_nmt_model
from sgcl.corpus.markers import JOINER, MARKER, joined
from sgcl.corpus.pairs import count_rows, parse_pair, read_rows
from sgcl.corpus.text_revisions import LATEST_REVISION
from sgcl.corpus.tokenizing import detokenizer
from sgcl.corpus.unknown_subwords import split_unknown
from sgcl.corpus.vocabulary import count_tokens
from sgcl.errors import UserError

# SentencePiece learns from an even sample of a larger corpus.
MOST_SAMPLED_PAIRS = 1_000_000
_SENTENCE_ENDS = {".", "!", "?", "。", "！", "？"}
# Reversible text has them with a joiner, and SentencePiece has no word end after Chinese punctuation.
_REVERSIBLE_SENTENCE_ENDS = {
    *(joiner + end for end in (*_SENTENCE_ENDS, "।", "؟", "።", "།") for joiner in ("", JOINER)),
    *(end + MARKER for end in "。！？"),
}


def learn_models(corpus: Path, text: Text, settings: Bpe, processes: int) -> tuple[bytes, bytes]:
    """The files of the source's and the target's subword model, from tokenized pairs."""
    joint = settings.vocabulary == "joint"
    if settings.model == "subword-nmt":
        counts = count_tokens(corpus, joint, processes)[: 1 if joint else 2]
        models = [subword_nmt_model.learn_codes(side, settings.merges).encode() for side in counts]
    else:
        groups = [("source", "target")] if joint else [("source",), ("target",)]
        models = [_learn_sentencepiece(corpus, sides, text, settings.merges) for sides in groups]
    return models[0], models[-1]


def segmenter(model: Path, text: Text, dictionary: Container[str] | None = None) -> Callable[[str], list[str]]:
    """A function from tokenized text to its subwords. Those that `dictionary` lacks are cut further."""
    with model.open("rb") as file:
        # The tag of a protocol buffer's first field. Codes never begin with an empty line.
        is_sentencepiece = file.read(1) == b"\n"
    if not is_sentencepiece:
        segment = subword_nmt_model.segmenter(model)
    elif text.reversible:
        from sgcl.corpus import sentencepiece_model

        segment = sentencepiece_model.segmenter(model, text.tokenize)
    else:
        raise UserError(f"{model} is not a file of subword-nmt codes. A SentencePiece model needs `text.reversible`.")
    return segment if dictionary is None else lambda words: split_unknown(segment(words), dictionary)


def join_subwords(subwords: str) -> list[str]:
    """The words. A model may stop in mid-word, and that last marker goes too."""
    return f"{subwords} ".replace(f"{MARKER} ", "").split()


def plain_text_writer(language: str, settings: Text, revision: int = LATEST_REVISION) -> Callable[[str], str]:
    """A function from a model's subwords to text as people write it."""
    detokenize = detokenizer(language, settings, revision)
    return lambda subwords: detokenize(join_subwords(subwords))


def in_parts(subwords: list[str], longest: int, text: Text) -> str:
    """Join the subwords, and mark breaks where the sentence is longer than a model takes."""
    sentence_ends = _REVERSIBLE_SENTENCE_ENDS if text.reversible else _SENTENCE_ENDS
    parts = []
    start = 0
    while len(subwords) - start > longest:
        ends = range(start + longest, start, -1)
        after_sentence = (end for end in ends if subwords[end - 1] in sentence_ends)
        after_word = (end for end in ends if not subwords[end - 1].endswith(MARKER))
        end = next(after_sentence, None) or next(after_word, ends[0])
        parts.append(subwords[start:end])
        start = end
    return PART_BREAK.join(" ".join(part) for part in [*parts, subwords[start:]])


def _learn_sentencepiece(corpus: Path, sides: tuple[str, ...], text: Text, merges: int) -> bytes:
    from sgcl.corpus.sentencepiece_model import learn_model

    stride = max(1, -(-count_rows(corpus) // MOST_SAMPLED_PAIRS))
    pairs = map(parse_pair, islice(read_rows(corpus), 0, None, stride))
    return learn_model((joined(getattr(pair, side), text.tokenize) for pair in pairs for side in sides), merges)
