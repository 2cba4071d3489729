"""The way from raw text to what a model reads, and from what it writes back to raw text."""

from collections.abc import Callable, Container
from pathlib import Path
from typing import Annotated, Literal

from pydantic import BaseModel, Field

from sgcl.config.data import Language
from sgcl.config.text import LONGEST_INPUT, SubwordModel, Text
from sgcl.corpus.pairs import composed
from sgcl.corpus.subwords.segmentation import in_parts, plain_text_writer, segmenter
from sgcl.corpus.tokenization.tokenizer import tokenizer

Side = Literal["source", "target"]


class TextForm(BaseModel):
    source: Language
    target: Language
    text: Text
    max_subwords: Annotated[int, Field(ge=1, le=LONGEST_INPUT)]
    subword_model: SubwordModel = "subword-nmt"

    def cutter(self, side: Side, codes: Path, dictionary: Container[str] | None) -> Callable[[str], list[str]]:
        """From a raw sentence to its subwords. Those that `dictionary` lacks are cut further."""
        # SentencePiece reads the words joined again, so finding them would be wasted. Lower case may depend on them.
        needs_words = self.text.lowercase or not self.text.pieces
        text = self.text if needs_words else self.text.model_copy(update={"tokenize": False})
        tokenize, segment = tokenizer(getattr(self, side), text), segmenter(codes, text, dictionary)
        # Accents are composed for every model but one whose subwords show that it learnt them apart.
        learnt = codes.read_bytes().decode(errors="replace").replace(" ", "")
        compose = composed if composed(learnt) == learnt else str
        return lambda sentence: segment(tokenize(compose(sentence)))

    def encoder(self, codes: Path, dictionary: Container[str]) -> Callable[[str], str]:
        """What the steps `tokenize_set` and `segment_set` do to a source."""
        cut = self.cutter("source", codes, dictionary if self.text.reversible else None)
        return lambda sentence: in_parts(cut(sentence), self.max_subwords, self.text)

    def decoder(self, side: Side = "target") -> Callable[[str], str]:
        return plain_text_writer(getattr(self, side), self.text)
