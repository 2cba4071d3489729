"""A model's or an experiment's text settings, with the files that cut its text into subwords."""

import functools
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import NamedTuple

from sgcl.config.section import plainly_spelt
from sgcl.corpus.subwords.tags import tags_in
from sgcl.corpus.subwords.vocabulary import dictionary_rows
from sgcl.corpus.text_form import Side, TextForm
from sgcl.errors import UserError
from sgcl.results import layout

_NO_TAG = "none"


class TextFiles(NamedTuple):
    form: TextForm
    root: Path
    """The folder that holds `bpe/`."""
    dictionary: Callable[[Side], Mapping[str, int]]
    """How often the model has met each subword."""
    needs_tag: bool = True
    """False if it is known to have read sources without a tag."""

    def codes(self, side: Side) -> Path:
        return self.root / layout.codes(self.form.subword_model, side)

    def encoder(self) -> Callable[[str], str]:
        return self.form.encoder(self.codes("source"), self.dictionary("source"))

    def tags(self) -> list[str]:
        return tags_in(self.dictionary("source"))

    def known_tag(self, typed: str | None) -> str | None:
        if typed is None:
            return None
        if (tag := plainly_spelt(typed)) not in (tags := self.tags()):
            raise UserError(f"--tag {typed}: the model lacks this tag. Its tags are: {', '.join(tags) or 'none'}")
        return tag

    def tag_to_use(self, typed: str | None) -> str | None:
        if typed is None and self.needs_tag and (tags := self.tags()):
            raise UserError(f"the model was trained with tags. Give --tag one of: {', '.join(tags)}; or `{_NO_TAG}`.")
        return None if plainly_spelt(typed) == _NO_TAG and _NO_TAG not in self.tags() else self.known_tag(typed)


def dictionaries_in(folder: Path) -> Callable[[Side], Mapping[str, int]]:
    return functools.cache(lambda side: dict(dictionary_rows(folder / f"dict.{side}.txt")))
