"""`sgcl score`: one recovery score for each line."""

import logging
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator
from pathlib import Path

import numpy as np

from sgcl.cli.scoring.language_option import fault_of_language
from sgcl.corpus.reading.lines import in_step
from sgcl.corpus.reading.scored_lines import read_sentences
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
        return in_step(files, map(lines, files))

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
