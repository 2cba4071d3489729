"""The way from raw text to what a model reads, and from what it writes back to raw text."""

from collections.abc import Callable
from pathlib import Path
from typing import Annotated

from pydantic import BaseModel, Field

from sgcl.config.data import Language
from sgcl.config.text import LONGEST_INPUT, Text
from sgcl.corpus.subwords import in_parts, plain_text_writer, segmenter
from sgcl.corpus.tokenizing import tokenizer


class TextForm(BaseModel):
    source: Language
    target: Language
    text: Text
    max_subwords: Annotated[int, Field(ge=1, le=LONGEST_INPUT)]

    def encoder(self, codes: Path) -> Callable[[str], str]:
        """What the steps `tokenize_set` and `segment_set` do to a source."""
        tokenize, segment = tokenizer(self.source, self.text), segmenter(codes)
        return lambda sentence: in_parts(segment(tokenize(sentence)), self.max_subwords)

    def decoder(self) -> Callable[[str], str]:
        return plain_text_writer(self.target, self.text)
