"""`sgcl score`: one recovery score for each line."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from itertools import zip_longest
from pathlib import Path

import numpy as np

from sgcl.cli.scoring.language_option import fault_of_language
from sgcl.corpus.reading.scored_lines import read_sentences
from sgcl.errors import UserError
from sgcl.metrics.recovery import recovery_scorer
from sgcl.metrics.statistics import TerStatistics, tokenizer_name
from sgcl.runtime.parallel import available_cores, map_chunks

log = logging.getLogger(__name__)
# The process that reads the files cannot keep more than this many busy.
_MOST_PROCESSES = 4


def main(arguments: Namespace) -> int:
    if fault := fault_of_language(arguments.lang):
        log.warning("%s", fault)
    files = arguments.hyp, arguments.ref
    # A pipe can be read only once, so its lines are kept.
    piped = {file: list(read_sentences(file, arguments.encoding)) for file in files if not file.is_file()}

    def lines(file: Path) -> Iterable[str]:
        return piped[file] if file in piped else read_sentences(file, arguments.encoding)

    def pairs() -> Iterator[tuple[str, ...]]:
        for pair in zip_longest(*map(lines, files)):
            if None in pair:
                hypotheses, references = (sum(1 for _ in lines(file)) for file in files)
                raise UserError(f"{arguments.hyp} has {hypotheses:,} lines, but {arguments.ref} has {references:,}")
            yield pair

    # TER is slow, so its faults are looked for first.
    if arguments.metric == "ter":
        ter = TerStatistics(tokenizer_name(arguments.lang, lines(arguments.ref)), arguments.lang, lowercase=False)
        for number, pair in enumerate(pairs(), 1):
            for file, line in zip(files, pair, strict=True):
                ter.prepared(line, f"{file}, line {number}")
    recovery = recovery_scorer(arguments.metric, arguments.lang, references=lines(arguments.ref))
    processes = min(available_cores(), _MOST_PROCESSES)
    # All are kept until the end, so that faulty files print no score at all.
    parts = list(map_chunks(lambda chunk: np.array(recovery(*zip(*chunk, strict=True))), pairs(), processes))
    for scores in parts:
        sys.stdout.write("".join(f"{score:.4f}\n" for score in scores.tolist()))
    return 0
