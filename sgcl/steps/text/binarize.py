"""Binarize the training pairs, once for all systems."""

import logging
from pathlib import Path

from sgcl.config.text import Bpe, Text
from sgcl.corpus.subwords.binarized import binarize, copy_dictionaries, count_symbols, unknown_share, write_dictionaries
from sgcl.results.models import WEIGHTS
from sgcl.runtime.atomic import atomic_write

log = logging.getLogger(__name__)
_TOLERATED_UNKNOWN = 0.002


def main(
    corpus: Path,
    text: Text,
    bpe: Bpe,
    threads: int,
    output: Path,
    codes: list[Path] = [],  # noqa: B006
    dictionaries: list[Path] = [],  # noqa: B006
    kept_model: Path | None = None,
) -> None:
    """A pretrained model brings its `dictionaries`, and a `kept_model` has those that were counted before."""
    given = sorted(kept_model.glob(f"{WEIGHTS}/dict.*.txt")) if kept_model else dictionaries
    with atomic_write(output) as folder:
        folder.mkdir()
        if given:
            copy_dictionaries(given, folder)
        else:
            write_dictionaries(folder, count_symbols(corpus, text, bpe, threads, codes))
        binarize(corpus, folder, threads)
    for side in ("source", "target") if dictionaries else ():
        if (share := unknown_share(output, side)) > _TOLERATED_UNKNOWN:
            log.warning(
                f"{share:.1%} of the {side} subwords are unknown to the model of `model.start_from`, "
                "which can neither read nor write them. It may have been made for another language or tokenizing."
            )
