"""A model's or an experiment's text settings, with the files that cut its text into subwords."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from sgcl.corpus.binarizing import read_dictionary
from sgcl.corpus.text_form import Side, TextForm
from sgcl.results import layout


class TextFiles(NamedTuple):
    form: TextForm
    root: Path
    """The folder that holds `bpe/`."""
    dictionary: Callable[[Side], frozenset[str]]

    def codes(self, side: Side) -> Path:
        return self.root / layout.codes(self.form.subword_model, side)

    def encoder(self) -> Callable[[str], str]:
        return self.form.encoder(self.codes("source"), self.dictionary("source") if self.form.text.reversible else ())


def dictionaries_in(folder: Path) -> Callable[[Side], frozenset[str]]:
    return lambda side: read_dictionary(folder / f"dict.{side}.txt")
