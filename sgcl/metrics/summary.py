"""One system's scores on one set, as a row of `summary.tsv` has them."""

from pathlib import Path
from typing import Any

from sgcl.corpus.pairs import read_rows
from sgcl.errors import UserError
from sgcl.metrics.scorer import Scorer, bleu_from_statistics
from sgcl.metrics.significance import paired_bootstrap, sign_test
from sgcl.metrics.statistics import References


def read_translations(path: Path, sentences: int) -> list[str]:
    hypotheses = list(read_rows(path))
    if len(hypotheses) != sentences:
        raise UserError(f"{path} has {len(hypotheses)} lines for {sentences} sentences. Delete it and run again.")
    return hypotheses


def scores_of(
    scorer: Scorer, hypotheses: list[str], baseline: list[str] | None, references: References
) -> dict[str, Any]:
    own = scorer.statistics(hypotheses, references)
    theirs = None if baseline is None else scorer.statistics(baseline, references)
    return {
        "bleu": round(bleu_from_statistics(own.sum(axis=0)), 2),
        "chrf": round(scorer.chrf(hypotheses, references), 2),
        "p_sign": None if theirs is None else sign_test(theirs, own),
        "p_bootstrap": None if theirs is None else paired_bootstrap(theirs, own),
        "signature": scorer.signature(len(references[0])),
    }
