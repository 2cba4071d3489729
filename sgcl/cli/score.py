"""`sgcl score`: one recovery score for each line."""

from argparse import Namespace

from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError
from sgcl.metrics.recovery import recovery_scorer


def main(arguments: Namespace) -> int:
    files = arguments.hyp, arguments.ref
    for file in files:
        if not file.is_file():
            raise UserError(f"there is no file {file}")
    # A first pass, so that unequal files print no score at all.
    hypotheses, references = (sum(1 for _ in read_lines(file, arguments.encoding)) for file in files)
    if hypotheses != references:
        raise UserError(f"{arguments.hyp} has {hypotheses:,} lines, but {arguments.ref} has {references:,}")
    recovery = recovery_scorer(arguments.metric, arguments.lang)
    for hypothesis, reference in zip(*(read_lines(file, arguments.encoding) for file in files), strict=True):
        print(f"{recovery(hypothesis, reference):.4f}")
    return 0
