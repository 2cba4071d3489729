"""`sgcl score`: one recovery score for each line."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError
from sgcl.metrics.recovery import recovery_scorer


def main(arguments: Namespace) -> int:
    files = arguments.hyp, arguments.ref
    # A pipe can be read only once, so its lines are kept.
    piped = {file: list(read_lines(file, arguments.encoding)) for file in files if not file.is_file()}

    def lines(file: Path) -> Iterable[str]:
        return piped[file] if file in piped else read_lines(file, arguments.encoding)

    # A first pass, so that unequal files print no score at all.
    hypotheses, references = (sum(1 for _ in lines(file)) for file in files)
    if hypotheses != references:
        raise UserError(f"{arguments.hyp} has {hypotheses:,} lines, but {arguments.ref} has {references:,}")
    recovery = recovery_scorer(arguments.metric, arguments.lang)
    for hypothesis, reference in zip(*map(lines, files), strict=True):
        print(f"{recovery(hypothesis, reference):.4f}")
    return 0
