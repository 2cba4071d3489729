"""A model's or an experiment's text settings, with the files that cut its text into subwords."""

import logging
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sgcl.config.section import plainly_spelt
from sgcl.corpus.subwords.binarized import read_dictionary
from sgcl.corpus.subwords.tags import tagged, tags_in
from sgcl.corpus.text_form import Side, TextForm
from sgcl.errors import UserError
from sgcl.results import layout

log = logging.getLogger(__name__)


class TextFiles(NamedTuple):
    form: TextForm
    root: Path
    """The folder that holds `bpe/`."""
    dictionary: Callable[[Side], frozenset[str]]

    def codes(self, side: Side) -> Path:
        return self.root / layout.codes(self.form.subword_model, side)

    def encoder(self, tag: str | None = None) -> Callable[[str], str]:
        known = self.known_tag(tag)
        encode = self.form.encoder(self.codes("source"), self.dictionary("source") if self.form.text.reversible else ())
        return lambda sentence: tagged(encode(sentence), known)

    def tags(self) -> list[str]:
        try:
            return tags_in(self.dictionary("source"))
        except FileNotFoundError:
            # An export without reversible text translates without its dictionaries.
            return []

    def mention_tags(self, tag: str | None) -> None:
        if tag is None and (tags := self.tags()):
            log.warning(f"the model was trained with tags, and these lines get none. --tag takes: {', '.join(tags)}")

    def known_tag(self, typed: str | None) -> str | None:
        if typed is None:
            return None
        if (tag := plainly_spelt(typed)) not in (tags := self.tags()):
            raise UserError(f"--tag {typed}: the model lacks this tag. Its tags are: {', '.join(tags) or 'none'}")
        return tag


def dictionaries_in(folder: Path) -> Callable[[Side], frozenset[str]]:
    return lambda side: read_dictionary(folder / f"dict.{side}.txt")
