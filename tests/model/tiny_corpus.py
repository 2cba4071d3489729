"""A tiny synthetic corpus, taken through the real text steps."""

from sgcl.config.data import Synthetic
from sgcl.config.text import Bpe, Cleaning, Text
from sgcl.steps.text import (
    binarize,
    clean_corpus,
    generate_synthetic,
    learn_bpe,
    segment_corpus,
    segment_set,
    tokenize_set,
)

PAIRS = 120


def write_tiny_corpus(folder):
    """Fills `folder` with the pairs in `raw`, and with `bpe/` and `binarized/`."""
    text, bpe, cleaning = Text(), Bpe(merges=300), Cleaning()
    raw, valid, test, noise, words, counts = (
        folder / name for name in ("raw", "valid", "test", "noise", "words", "counts")
    )
    codes = [folder / "codes.source.txt", folder / "codes.target.txt"]
    generate_synthetic.main(Synthetic(train=PAIRS, valid=8, test=4, misaligned=0.05), raw, valid, test, noise)
    clean_corpus.main(raw, [], [], ["synsrc", "syntgt"], text, cleaning, 1, words, counts)
    learn_bpe.main(words, text, bpe, 1, *codes)
    segment_corpus.main(words, codes, counts, text, cleaning, 1, folder / "bpe/train.pairs", folder / "cleaning.tsv")
    binarize.main(folder / "bpe/train.pairs", text, bpe, 1, folder / "binarized")
    tokenize_set.main(valid, "synsrc", text, words)
    segment_set.main(words, codes[0], text, 250, folder / "bpe/valid.pairs")
    return folder
