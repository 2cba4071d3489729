"""Two-sided tests of whether a system's corpus BLEU differs from a baseline's by more than chance."""

import logging
from collections.abc import Sequence

from sacrebleu.significance import Result, _paired_bs_test
from scipy.stats import binomtest

from sgcl.metrics.scorer import References, Scorer, bleu_from_statistics, reference_streams

# The defaults of `sacrebleu --paired-bs`, so that the command gives the same p-value.
RESAMPLES = 1000
RESAMPLING_SEED = 12345


def sign_test(scorer: Scorer, baseline: Sequence[str], system: Sequence[str], references: References) -> float:
    """Collins et al. (2005): put each of the system's sentences in turn into the baseline's output."""
    baseline_rows = scorer.statistics(baseline, references)
    system_rows = scorer.statistics(system, references)
    totals = baseline_rows.sum(axis=0)
    baseline_bleu = bleu_from_statistics(totals)
    swapped = [bleu_from_statistics(totals + change) for change in system_rows - baseline_rows]
    rises = sum(bleu > baseline_bleu for bleu in swapped)
    falls = sum(bleu < baseline_bleu for bleu in swapped)
    return float(binomtest(rises, rises + falls).pvalue) if rises + falls else 1.0


def paired_bootstrap(scorer: Scorer, baseline: Sequence[str], system: Sequence[str], references: References) -> float:
    """sacreBLEU's paired bootstrap, except that two systems with the same BLEU get p = 1."""
    baseline_rows = scorer.statistics(baseline, references)
    baseline_bleu = bleu_from_statistics(baseline_rows.sum(axis=0))
    # sacreBLEU counts the resamples that differ by more than the real outputs do. If the outputs are
    # identical, or both score 0, there are none, and it reports p = 0.001.
    if scorer.bleu(system, references) == baseline_bleu:
        return 1.0
    logging.getLogger("sacrebleu").setLevel(logging.WARNING)
    # The public PairedTest takes its seed only from the environment.
    _, results = _paired_bs_test(
        baseline_info={"BLEU": (baseline_rows, Result(baseline_bleu))},
        sys_name="system",
        hypotheses=system,
        references=reference_streams(references),
        metrics={"BLEU": scorer.bleu_metric},
        n_samples=RESAMPLES,
        seed=RESAMPLING_SEED,
    )
    p_value = results["BLEU"].p_value
    assert p_value is not None
    return p_value
