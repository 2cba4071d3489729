"""Translate a validation or test set for its score, just as `sgcl translate` would."""

from collections.abc import Callable, Sequence
from itertools import islice
from pathlib import Path

from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.tags import split_tag
from sgcl.corpus.text_form import TextForm
from sgcl.runtime.progress import Progress
from sgcl.translate.lines import LineTranslator, Search, in_batches
from sgcl.translate.text_files import TextFiles, dictionaries_in

# The translations of a set's lines with these numbers, which count from 0.
SetTranslator = Callable[[Search, Sequence[int]], list[str]]


def translator_of(
    lines: Sequence[str], tags: Sequence[str | None], text: TextFiles, kind: type[LineTranslator] = LineTranslator
) -> SetTranslator:
    def translate(search: Search, numbers: Sequence[int]) -> list[str]:
        translator, progress = kind(text, search), Progress("lines", len(numbers))
        remaining, translations = (tags[number] for number in numbers), list[str]()
        for batch in in_batches(lines[number] for number in numbers):
            translations += (one.text for one in translator.translate(batch, [*islice(remaining, len(batch))]))
            progress.advance(len(batch))
        return translations

    return translate


def set_translator(corpus: Path, subwords: Path, form: TextForm, codes: Path, weights: Path) -> SetTranslator:
    """`corpus` and `subwords` are one set: as it was read, and with its tags. `weights` has the dictionaries."""
    text = TextFiles(form, codes.parents[1], dictionaries_in(weights))
    tags = [split_tag(pair.source)[0] for pair in read_pairs(subwords)]
    return translator_of([pair.source for pair in read_pairs(corpus)], tags, text)
