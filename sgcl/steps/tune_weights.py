"""Tune the features' weights on the validation candidates, starting from the best single system."""

import logging
from pathlib import Path

import numpy as np

from sgcl.atomic import write_json
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.mert import Pool, optimise
from sgcl.mert.candidates import read_candidates
from sgcl.metrics.scorer import Scorer

log = logging.getLogger(__name__)


def main(
    candidates: Path,
    corpus: Path,
    systems: list[str],
    translations: list[Path],
    language: str,
    lowercase: bool,
    restarts: int,
    seed: int,
    output: Path,
) -> None:
    scorer = Scorer(language, lowercase)
    references = [pair.references for pair in read_pairs(corpus)]
    singles = {
        system: scorer.bleu(list(read_rows(path)), references)
        for system, path in zip(systems, translations, strict=True)
    }
    best = max(singles, key=singles.__getitem__)
    pooled = read_candidates(candidates)
    statistics = scorer.statistics(pooled.texts, [references[sentence] for sentence in pooled.sentences])
    start = np.array([name == f"{best}_per_word" for name in pooled.feature_names], dtype=np.float64)
    tuned = optimise(Pool(pooled.features, statistics, pooled.offsets), start, seed, restarts)
    log.info("validation BLEU: %s %.2f, tuned %.2f", best, singles[best], tuned.bleu_after)
    # The lists come from averaged checkpoints, so the system as it is evaluated may still be ahead.
    fall_back = tuned.bleu_after < singles[best]
    if fall_back:
        log.warning(f"no weights beat '{best}' on validation, so `mert` repeats that system's translations")
    record = {
        "format": 1,
        "weights": dict(zip(pooled.feature_names, tuned.weights.tolist(), strict=True)),
        "best_single_system": best,
        "bleu_of_best_single_system": singles[best],
        "bleu_before": tuned.bleu_before,
        "bleu_after": tuned.bleu_after,
        "bleu_by_start": tuned.bleu_by_start,
        "falls_back": fall_back,
    }
    write_json(output, record)
