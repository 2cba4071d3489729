"""Learn the subword models of both languages. A joint one is written twice."""

from pathlib import Path

from sgcl.config.text import Bpe, Text
from sgcl.corpus.subwords.segmentation import learn_models
from sgcl.runtime.atomic import atomic_write


def main(corpus: Path, text: Text, bpe: Bpe, threads: int, source_codes: Path, target_codes: Path) -> None:
    for path, model in zip((source_codes, target_codes), learn_models(corpus, text, bpe, threads), strict=True):
        with atomic_write(path) as file:
            file.write_bytes(model)
