"""Read the corpora of one set into one `.pairs` file. Line numbers run on from one corpus to the next."""

import logging
from array import array
from collections.abc import Iterator
from pathlib import Path

import numpy as np

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, Sources
from sgcl.corpus.misalignment import find_slip
from sgcl.corpus.pairs import Pair, format_pair
from sgcl.corpus.reading import read_corpus
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import write_table

log = logging.getLogger(__name__)


def main(sources: Sources, output: Path, origins: Path) -> None:
    parts = []
    lines_before = 0
    with text_output(output) as file:
        for corpus in sources.corpora:
            lines, source_lengths, target_lengths = array("I"), array("I"), array("I")
            for pair in tracked(_read(corpus, sources), "pairs", None):
                lines.append(pair.line)
                source_lengths.append(len(pair.source))
                target_lengths.append(len(pair.target))
                file.write(format_pair(pair._replace(line=pair.line + lines_before) if lines_before else pair) + "\n")
            name = corpus.sacrebleu or corpus.file or corpus.source
            if not any(source_lengths) or not any(target_lengths):
                raise UserError(f"{name}: holds no sentence pairs")
            if slip := find_slip(np.asarray(source_lengths), np.asarray(target_lengths)):
                log.warning(
                    f"{name}: the sides seem out of step. Judging by their lengths, near line "
                    f"{lines[slip.first]:,} each translation stands {abs(slip.offset)} line(s) "
                    f"{'below' if slip.offset > 0 else 'above'} its source; about {slip.pairs:,} pairs are affected."
                )
            parts.append({"corpus": name, "lines_before": lines_before, "pairs": len(lines)})
            lines_before += lines[-1]
    write_table(origins, list(parts[0]), parts)


def _read(corpus: Corpus, sources: Sources) -> Iterator[Pair]:
    if corpus.sacrebleu:
        from sgcl.corpus.sacrebleu_sets import read_set

        return read_set(corpus.sacrebleu, sources.source, sources.target, sources.cache, sources.mirror)

    def on_disk(location: str) -> str:
        if not location.startswith(DOWNLOAD):
            return location
        from sgcl.corpus.download import fetch

        return str(fetch(sources.downloads[location.removeprefix(DOWNLOAD)], sources.cache, sources.mirror))

    return read_corpus(corpus.relocated(on_disk), sources.source, sources.target)
