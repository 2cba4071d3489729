"""`sgcl score`: one recovery score for each line."""

from argparse import Namespace
from collections.abc import Iterable
from pathlib import Path

from sgcl.corpus.reading.scored_lines import read_sentences
from sgcl.errors import UserError
from sgcl.metrics.recovery import recovery_scorer
from sgcl.metrics.scorer import bleu_metric, check_ter_length


def main(arguments: Namespace) -> int:
    files = arguments.hyp, arguments.ref
    # A pipe can be read only once, so its lines are kept.
    piped = {file: list(read_sentences(file, arguments.encoding)) for file in files if not file.is_file()}

    def lines(file: Path) -> Iterable[str]:
        return piped[file] if file in piped else read_sentences(file, arguments.encoding)

    # A first pass, so that faulty files print no score at all.
    hypotheses, references = (sum(1 for _ in lines(file)) for file in files)
    if hypotheses != references:
        raise UserError(f"{arguments.hyp} has {hypotheses:,} lines, but {arguments.ref} has {references:,}")
    if arguments.metric == "ter":
        tokenize = bleu_metric(arguments.lang, False, lines(arguments.ref)).tokenizer
        for file in files:
            for number, line in enumerate(lines(file), 1):
                check_ter_length(tokenize(line), f"{file}, line {number}")
    recovery = recovery_scorer(arguments.metric, arguments.lang, references=lines(arguments.ref))
    for hypothesis, reference in zip(*map(lines, files), strict=True):
        print(f"{recovery(hypothesis, reference):.4f}")
    return 0
