"""Learn the subword models of both languages. A joint one is written twice."""

from pathlib import Path

from sgcl.config.text import Bpe, Text
from sgcl.corpus.subwords.segmentation import learn_models
from sgcl.results import layout
from sgcl.runtime.atomic import atomic_write


def main(
    corpus: Path,
    text: Text,
    bpe: Bpe,
    threads: int,
    source_codes: Path,
    target_codes: Path,
    kept_model: Path | None = None,
) -> None:
    """A `kept_model` has those that were learnt before."""
    if kept_model:
        models = [(kept_model / name).read_bytes() for name in layout.both_codes(bpe.model)]
    else:
        models = list(learn_models(corpus, text, bpe, threads))
    for path, model in zip((source_codes, target_codes), models, strict=True):
        with atomic_write(path) as file:
            file.write_bytes(model)
