"""The BLEU of a perfect model in each language of NTREX: that of the text cut into subwords and joined again.

    python benchmarks/round_trip.py NTREX_FOLDER

In brackets is the share of lines that come back exactly. The folder has a file for each language, named by its code.
Subwords are learnt from the first half of each file.
"""

import argparse
import tempfile
from pathlib import Path

from tabulate import tabulate

from sgcl.config.text import Bpe, Text
from sgcl.corpus.pairs import Pair, composed, single_spaced, write_pairs
from sgcl.corpus.reading import read_lines
from sgcl.corpus.subwords.segmentation import learn_models, plain_text_writer, segmenter
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.metrics.scorer import Scorer

MERGES = 1000
SETTINGS = {
    "Moses": (Text(reversible=False), Bpe(merges=MERGES)),
    "Default": (Text(), Bpe(merges=MERGES)),
    "SentencePiece": (Text(pieces=True), Bpe(merges=MERGES, model="sentencepiece")),
}


def returned(lines: list[str], language: str, text: Text, bpe: Bpe) -> list[str]:
    words = list(map(tokenizer(language, text), lines))
    with tempfile.TemporaryDirectory() as folder:
        corpus, model = Path(folder, "train.pairs"), Path(folder, "model")
        write_pairs(corpus, (Pair(line, one, "") for line, one in enumerate(words[: len(words) // 2], 1)))
        model.write_bytes(learn_models(corpus, text, bpe, processes=1)[0])
        segment, plain = segmenter(model, text), plain_text_writer(language, text)
    return [plain(" ".join(segment(one))) for one in words]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("folder", type=Path)
    rows = []
    for path in sorted(parser.parse_args().folder.glob("*.txt")):
        language, lines = path.stem, [composed(single_spaced(line)) for line in read_lines(path)]
        references = [(line,) for line in lines]
        rows.append([f"`{language}`"])
        for settings in SETTINGS.values():
            back = returned(lines, language, *settings)
            exact = sum(map(str.__eq__, back, lines)) / len(lines)
            rows[-1].append(f"{Scorer(language).bleu(back, references):.1f} ({exact:.0%})")
    print(tabulate(rows, ["Language", *SETTINGS], "github"))


if __name__ == "__main__":
    main()
