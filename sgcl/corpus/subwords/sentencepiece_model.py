"""Learning SentencePiece's BPE from raw text, with byte fallback, and cutting text by any SentencePiece model."""

import io
import re
import zlib
from collections import Counter
from collections.abc import Callable, Container, Iterable
from functools import lru_cache
from itertools import chain
from pathlib import Path

from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from sgcl.corpus.subwords.pieces import UNKNOWN, WORD_START
from sgcl.errors import UserError
from sgcl.runtime.parallel import chunks

# The trainer's memory follows the characters of the distinct words.
MOST_CHARACTERS = 20_000_000
_LONGEST_WORD = 200
_REMEMBERED_WORDS = 200_000
# The trainer has its own uses for these. They are left to byte fallback.
_BLOCK = "\u2585"
_RESERVED = re.compile(f"[{WORD_START}{_BLOCK}\0]")
_BYTES_OF = {one: " ".join(f"<0x{byte:02X}>" for byte in one.encode()) for one in (WORD_START, _BLOCK)}
_BYTES_AND_UNKNOWN = 257


def learn_model(sentences: Iterable[str], merges: int) -> bytes:
    """A model's file, from raw sentences. It has fewer merges if the text allows no more."""
    words = _distinct_words(sentences)
    if not words:
        raise UserError("SentencePiece found no text to learn from")
    characters, model = {WORD_START, *chain.from_iterable(words)}, io.BytesIO()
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
        bos_id=-1,
        eos_id=-1,
        # The number is stored in the file, which must not depend on the machine.
        num_threads=1,
        minloglevel=2,
    )
    return _without_unseen_pieces(model.getvalue(), words)


def _without_unseen_pieces(model: bytes, words: Iterable[str]) -> bytes:
    """A piece that was always merged further would get no training. Marked as unused, it is cut into its parts."""
    from sentencepiece.sentencepiece_model_pb2 import ModelProto

    texts = map(" ".join, chunks(words, 10))
    seen = set(chain.from_iterable(map(SentencePieceProcessor(model_proto=model).encode, texts)))
    parsed = ModelProto.FromString(model)
    for number, piece in enumerate(parsed.pieces):
        if piece.type == piece.NORMAL and len(piece.piece) > 1 and number not in seen:
            piece.type = piece.UNUSED
    return parsed.SerializeToString()


def _distinct_words(sentences: Iterable[str]) -> Counter[str]:
    """Each word's count. If there are too many words, the rarest are left out, with ties broken by a hash."""
    counts = Counter(chain.from_iterable(_RESERVED.sub(" ", sentence).split() for sentence in sentences))
    kept: Counter[str] = Counter()
    characters = 0
    for word in sorted(counts, key=lambda word: (-counts[word], zlib.crc32(word.encode()))):
        for start in range(0, len(word), _LONGEST_WORD):
            kept[word[start : start + _LONGEST_WORD]] += counts[word]
        if (characters := characters + len(word) + 1) > MOST_CHARACTERS:
            break
    return kept


def usable_pieces(model: Path) -> list[str]:
    """Every piece that the model can produce."""
    processor = _load(model)
    numbers = (n for n in range(len(processor)) if not (processor.is_unused(n) or processor.is_unknown(n)))
    return list(map(processor.id_to_piece, numbers))


def count_merges(model: Path) -> int:
    processor = _load(model)
    is_mark = processor.is_byte, processor.is_control, processor.is_unknown
    return sum(
        len(processor.id_to_piece(n)) > 1 and not any(test(n) for test in is_mark) for n in range(len(processor))
    )


def segmenter(model: Path, dictionary: Container[str] | None = None) -> Callable[[str], list[str]]:
    """A function from a raw sentence to its pieces. Those that `dictionary` lacks are unknown."""
    processor = _load(model)
    spells_block = " ".join(processor.encode(_BLOCK, out_type=str)).endswith(_BYTES_OF[_BLOCK])

    def segment(sentence: str) -> list[str]:
        if not (spells_block and WORD_START in sentence):
            return processor.encode(sentence, out_type=str)
        # SentencePiece would read its own mark as a space, so another character holds the place of its bytes.
        meant = iter(re.findall(f"[{WORD_START}{_BLOCK}]", sentence))
        pieces = " ".join(processor.encode(sentence.replace(WORD_START, _BLOCK), out_type=str))
        return re.sub(_BYTES_OF[_BLOCK], lambda _: _BYTES_OF[next(meant)], pieces).split()

    def known(sentence: str) -> list[str]:
        return [piece if dictionary is None or piece in dictionary else UNKNOWN for piece in segment(sentence)]

    if not _cuts_words_alone(processor):
        return known
    of_word = lru_cache(_REMEMBERED_WORDS)(known)
    return lambda sentence: list(chain.from_iterable(map(of_word, sentence.split(" "))))


def _cuts_words_alone(processor: SentencePieceProcessor) -> bool:
    """Whether it is like those of `learn_model`, in which a word's pieces never depend on its neighbours."""
    is_alike = processor.is_byte(1) and processor.eos_id() == -1 and processor.normalize("a") == f"{WORD_START}a"
    return is_alike and not any(WORD_START in piece[1:] for piece in processor.id_to_piece([*range(len(processor))]))


def _load(model: Path) -> SentencePieceProcessor:
    try:
        return SentencePieceProcessor(model_proto=model.read_bytes())
    except RuntimeError as error:
        raise UserError(f"{model} is damaged: it is no SentencePiece model") from error
