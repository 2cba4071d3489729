"""Words to subwords and back, by subword-nmt or SentencePiece. `markers.py` and `pieces.py` have their notations."""

from collections.abc import Callable, Container
from itertools import islice
from pathlib import Path

from sgcl.config.text import PART_BREAK, Bpe, Text
from sgcl.corpus.pairs import TYPOGRAPHIC_SPACES, count_rows, parse_pair, read_rows
from sgcl.corpus.subwords import subword_nmt_model
from sgcl.corpus.subwords.pieces import UNKNOWN, WORD_START, joined_pieces
from sgcl.corpus.subwords.pretrained_targets import target_segmenter
from sgcl.corpus.subwords.unknown_subwords import split_unknown
from sgcl.corpus.subwords.vocabulary import count_tokens, read_dictionary
from sgcl.corpus.tokenization.markers import JOINER, MARKER, joined
from sgcl.corpus.tokenization.tokenizer import detokenizer
from sgcl.errors import UserError

# SentencePiece learns from an even sample of a larger corpus.
MOST_SAMPLED_PAIRS = 1_000_000
_SENTENCE_ENDS = {".", "!", "?", "。", "！", "？"}
_MORE_SENTENCE_ENDS = {*_SENTENCE_ENDS, "।", "؟", "።", "།"}
_REVERSIBLE_SENTENCE_ENDS = {mark + end for end in _MORE_SENTENCE_ENDS for mark in ("", JOINER, WORD_START)}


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


def count_merges(model: Path, has_pieces: bool) -> int:
    from sgcl.corpus.subwords import sentencepiece_model

    if has_pieces:
        return max(1, sentencepiece_model.count_merges(model))
    return max(1, count_rows(model) - model.read_bytes().startswith(b"#version"))


def segmenter(model: Path, text: Text, dictionary: Container[str] | None = None) -> Callable[[str], list[str]]:
    """A function from tokenized text to its subwords. Those that `dictionary` lacks are cut further if they can be."""
    if text.pieces:
        from sgcl.corpus.subwords import sentencepiece_model

        cut = sentencepiece_model.segmenter(model, dictionary)
        # A pretrained model that lacks a kind of space reads a plain one.
        plain = str.maketrans({space: " " for space in TYPOGRAPHIC_SPACES if UNKNOWN in cut(space)})
        if not plain:
            return lambda words: cut(joined(words, text.tokenize))
        return lambda words: cut(joined(words, text.tokenize).translate(plain))
    with model.open("rb") as file:
        # The tag of a protocol buffer's first field. Codes never begin with an empty line.
        if file.read(1) == b"\n":
            raise UserError(f"{model} is a SentencePiece model, where the text settings call for subword-nmt's codes")
    segment = subword_nmt_model.segmenter(model)
    return segment if dictionary is None else lambda words: split_unknown(segment(words), dictionary)


def segmenters(codes: list[Path], text: Text, dictionaries: list[Path]) -> list[Callable[[str], list[str]]]:
    """A segmenter for each side of the training pairs. `dictionaries` is empty unless a pretrained model has them."""
    known = [read_dictionary(dictionaries[side]) if dictionaries else None for side in (0, 1)]
    source, target = (segmenter(model, text, dictionary) for model, dictionary in zip(codes, known, strict=True))
    if (dictionary := known[1]) is None:
        return [source, target]
    if text.pieces:
        cut = target_segmenter(codes[1], dictionary)
        return [source, lambda words: cut(joined(words, text.tokenize))]
    return [source, lambda words: [one if one in dictionary else UNKNOWN for one in target(words)]]


def join_subwords(subwords: str) -> list[str]:
    """The words. A model may stop in mid-word, and that last marker goes too."""
    return f"{subwords} ".replace(f"{MARKER} ", "").split()


def plain_text_writer(language: str, settings: Text) -> Callable[[str], str]:
    """A function from a model's subwords to text as people write it."""
    if settings.pieces:
        return joined_pieces
    detokenize = detokenizer(language, settings)
    return lambda subwords: detokenize(join_subwords(subwords))


def in_parts(subwords: list[str], longest: int, text: Text) -> str:
    """Join the subwords, and mark breaks where the sentence is longer than a model takes."""
    sentence_ends = _REVERSIBLE_SENTENCE_ENDS if text.reversible else _SENTENCE_ENDS
    parts = []
    start = 0
    while len(subwords) - start > longest:
        ends = range(start + longest, start, -1)
        after_sentence = (end for end in ends if subwords[end - 1] in sentence_ends)
        if text.pieces:
            after_word = (end for end in ends if subwords[end].startswith(WORD_START))
        else:
            after_word = (end for end in ends if not subwords[end - 1].endswith(MARKER))
        end = next(after_sentence, None) or next(after_word, ends[0])
        parts.append(subwords[start:end])
        start = end
    return PART_BREAK.join(" ".join(part) for part in [*parts, subwords[start:]])


def _learn_sentencepiece(corpus: Path, sides: tuple[str, ...], text: Text, merges: int) -> bytes:
    from sgcl.corpus.subwords.sentencepiece_model import learn_model

    stride = max(1, -(-count_rows(corpus) // MOST_SAMPLED_PAIRS))
    pairs = map(parse_pair, islice(read_rows(corpus), 0, None, stride))
    return learn_model((joined(getattr(pair, side), text.tokenize) for pair in pairs for side in sides), merges)
