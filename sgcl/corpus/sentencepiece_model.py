"""SentencePiece's BPE over raw text, with byte fallback.

Its pieces are trained to end with their space, not to begin with it. So each is one subword in the notation of
subword-nmt: `the▁` is `the`, and `the` is `the@@`. Nothing after segmentation needs to know which model it was.
"""

import functools
import io
import zlib
from collections import Counter
from collections.abc import Callable, Iterable
from itertools import chain
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from sgcl.corpus.markers import ESCAPE, MARKER, SPACE, as_bytes, escaped, has_cjk, joined, joins_unmarked
from sgcl.errors import UserError

# The trainer's memory follows the characters of the distinct words.
MOST_CHARACTERS = 20_000_000
_LONGEST_WORD = 200
_ITS_SPACE = "\u2581"
# The trainer has its own uses for these. They are left to byte fallback.
_RESERVED = str.maketrans(dict.fromkeys(f"{_ITS_SPACE}\u2585\0", " "))
_BYTES_AND_UNKNOWN = 257


def learn_model(sentences: Iterable[str], merges: int) -> bytes:
    """A model's file, from raw sentences. It has fewer merges if the text allows no more."""
    words = _distinct_words(sentences)
    characters = set(chain.from_iterable(words))
    if not characters:
        raise UserError("SentencePiece found no text to learn from")
    model = io.BytesIO()
    SentencePieceTrainer.train(
        sentence_iterator=(f"{word}\t{count}" for word, count in words.items()),
        input_format="tsv",
        model_writer=model,
        model_type="bpe",
        vocab_size=_BYTES_AND_UNKNOWN + len(characters) + min(merges, sum(map(len, words))),
        hard_vocab_limit=False,
        byte_fallback=True,
        character_coverage=1.0,
        normalization_rule_name="identity",
        treat_whitespace_as_suffix=True,
        add_dummy_prefix=False,
        remove_extra_whitespaces=False,
        bos_id=-1,
        eos_id=-1,
        # The number is stored in the file, which must not depend on the machine.
        num_threads=1,
        minloglevel=2,
    )
    return model.getvalue()


def _distinct_words(sentences: Iterable[str]) -> Counter[str]:
    """Each with its space. If they are too many, the rarest are left out, and of equally rare ones a fixed sample."""
    counts: Counter[str] = Counter()
    for sentence in sentences:
        counts.update(sentence.translate(_RESERVED).split())
    kept: Counter[str] = Counter()
    characters = 0
    for word in sorted(counts, key=lambda word: (-counts[word], zlib.crc32(word.encode()))):
        for start in range(0, len(word) + 1, _LONGEST_WORD):
            kept[f"{word} "[start : start + _LONGEST_WORD]] += counts[word]
        if (characters := characters + len(word) + 1) > MOST_CHARACTERS:
            break
    return kept


def segmenter(model: Path, tokenized: bool) -> Callable[[str], list[str]]:
    """A function from reversible words to subwords. The words are joined first: they only served the cleaning."""
    try:
        processor = SentencePieceProcessor(model_proto=model.read_bytes())
    except RuntimeError as error:
        raise UserError(f"{model} is damaged: it is no SentencePiece model") from error
    subwords = [_subword(processor.id_to_piece(number), processor.is_byte(number)) for number in range(len(processor))]
    literal_space = [byte + MARKER for byte in as_bytes(_ITS_SPACE)]

    @functools.lru_cache(maxsize=200_000)
    def segment_word(word: str) -> tuple[str, ...]:
        found: list[str] = []
        for stretch in f"{word} ".split(_ITS_SPACE):
            found += [*literal_space, *(subwords[number] for number in processor.encode(stretch))]
        return tuple(found[len(literal_space) :])

    def segment(words: str) -> list[str]:
        raw = joined(words, tokenized)
        if not (tokenized and has_cjk(raw)):
            return list(chain.from_iterable(map(segment_word, raw.split())))
        found: list[str] = []
        for pieces in map(segment_word, raw.split()):
            if found and found[-1] != SPACE and joins_unmarked(found[-1], pieces[0]):
                found.append(SPACE)
            found += pieces
        return found

    return segment


def _subword(piece: str, is_byte: bool) -> str:
    if is_byte:
        return ESCAPE + piece.removeprefix("<0x").removesuffix(">") + MARKER
    if not piece.endswith(_ITS_SPACE):
        return escaped(piece) + MARKER
    text = escaped(piece[:-1]) or SPACE
    return text[:-1] + as_bytes("@")[0] if text.endswith(MARKER) else text
