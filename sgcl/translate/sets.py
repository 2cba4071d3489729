"""Translate a validation or test set for its score, just as `sgcl translate` would."""

from itertools import islice
from pathlib import Path

from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.tags import split_tag
from sgcl.corpus.text_form import TextForm
from sgcl.runtime.progress import Progress
from sgcl.translate.lines import LineTranslator, Search, in_batches
from sgcl.translate.text_files import TextFiles, dictionaries_in


def translated_lines(lines: list[str], tags: list[str | None], text: TextFiles, search: Search) -> list[str]:
    translator, progress, remaining = LineTranslator(text, search), Progress("lines", len(lines)), iter(tags)
    translations: list[str] = []
    for batch in in_batches(lines):
        translations += (one.text for one in translator.translate(batch, [*islice(remaining, len(batch))]))
        progress.advance(len(batch))
    return translations


def translated_set(
    corpus: Path, subwords: Path, form: TextForm, codes: Path, weights: Path, search: Search
) -> list[str]:
    """`corpus` and `subwords` are one set: as it was read, and with its tags. `weights` has the dictionaries."""
    text = TextFiles(form, codes.parents[1], dictionaries_in(weights))
    tags = [split_tag(pair.source)[0] for pair in read_pairs(subwords)]
    return translated_lines([pair.source for pair in read_pairs(corpus)], tags, text, search)
