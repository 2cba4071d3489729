"""Tokenize the sources of a validation or test set. No line is dropped, and the references stay as they are."""

from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs, write_pairs
from sgcl.corpus.tokenization.tokenizer import tokenizer


def main(corpus: Path, language: str, text: Text, output: Path) -> None:
    tokenize = tokenizer(language, text)
    write_pairs(output, (pair._replace(source=tokenize(pair.source)) for pair in read_pairs(corpus)))
