"""The way from raw text to what a model reads, and from what it writes back to raw text."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from sgcl.config.data import Language
from sgcl.config.text import LONGEST_INPUT, Text
from sgcl.corpus.subwords import in_parts, plain_text_writer, segmenter
from sgcl.corpus.tokenizing import tokenizer

# In a results folder and in an exported one alike.
SOURCE_CODES, TARGET_CODES = "bpe/codes.source.txt", "bpe/codes.target.txt"


class TextForm(BaseModel):
    source: Language
    target: Language
    text: Text
    max_subwords: Annotated[int, Field(ge=1, le=LONGEST_INPUT)]

    def encoder(self, folder: Path) -> Callable[[str], str]:
        """What the steps `tokenize_set` and `segment_set` do to a source."""
        tokenize, segment = tokenizer(self.source, self.text), segmenter(folder / SOURCE_CODES, self.text)
        return lambda sentence: in_parts(segment(tokenize(sentence)), self.max_subwords, self.text)

    def decoder(self) -> Callable[[str], str]:
        return plain_text_writer(self.target, self.text)
