"""Apply BPE to the sources of a validation or test set. An over-long one is marked to be translated in parts."""

import logging
from pathlib import Path

from sgcl.config.text import PART_BREAK, Text
from sgcl.corpus.origins import line_namer
from sgcl.corpus.pairs import read_pairs, write_pairs
from sgcl.corpus.subwords.segmentation import in_parts, segmenter
from sgcl.corpus.subwords.tags import tag_of_line, tagged
from sgcl.corpus.subwords.vocabulary import read_dictionary

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    codes: Path,
    text: Text,
    max_subwords: int,
    output: Path,
    dictionary: Path | None = None,
    tags: list[str | None] = [],  # noqa: B006
    origins: Path | None = None,
    read_from: Path | None = None,
) -> None:
    """Subwords that `dictionary` lacks are cut further."""
    segment = segmenter(codes, text, read_dictionary(dictionary) if dictionary else None)
    pairs = [pair._replace(source=in_parts(segment(pair.source), max_subwords, text)) for pair in read_pairs(corpus)]
    if lines := [pair.line for pair in pairs if PART_BREAK in pair.source]:
        log.warning(
            f"{len(lines)} sentence(s) of the set '{output.stem}', the first in {line_namer(read_from)(lines[0])}, "
            f"are longer than {max_subwords} subwords, and are translated in parts"
        )
    tag_of = tag_of_line(tags, origins)
    write_pairs(output, (pair._replace(source=tagged(pair.source, tag_of(pair.line))) for pair in pairs))
