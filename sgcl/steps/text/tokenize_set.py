"""Tokenize the sources of a validation or test set. No line is dropped, and the references are not tokenized."""

from pathlib import Path

from sgcl.config.text import Text
from sgcl.corpus.pairs import plain_spaced, read_pairs, write_pairs
from sgcl.corpus.tokenization.tokenizer import tokenizer


def main(corpus: Path, language: str, text: Text, output: Path) -> None:
    tokenize = tokenizer(language, text)
    pairs = (pair.rewritten(plain_spaced)._replace(source=tokenize(pair.source)) for pair in read_pairs(corpus))
    write_pairs(output, pairs)
