"""Learn the subword models of both languages. A joint one is written twice."""

from pathlib import Path

from sgcl.auto import recipe
from sgcl.config.text import Bpe, Text
from sgcl.corpus.subwords.segmentation import count_merges, learn_models
from sgcl.results import layout
from sgcl.runtime.atomic import atomic_write, write_lines


def main(
    corpus: Path,
    text: Text,
    bpe: Bpe,
    threads: int,
    source_codes: Path,
    target_codes: Path,
    chosen: Path | None = None,
    kept_model: Path | None = None,
) -> None:
    """A `kept_model` has those that were learnt before. If sgcl is to choose the merges, `chosen` gets their number."""
    if kept_model:
        models = [(kept_model / name).read_bytes() for name in layout.both_codes(bpe.model)]
    else:
        if chosen:
            bpe = bpe.model_copy(update={"merges": recipe.merges(corpus.stat().st_size)})
        models = list(learn_models(corpus, text, bpe, threads))
    for path, model in zip((source_codes, target_codes), models, strict=True):
        with atomic_write(path) as file:
            file.write_bytes(model)
    if chosen:
        write_lines(chosen, [str(max(count_merges(path, text.pieces) for path in (source_codes, target_codes)))])
