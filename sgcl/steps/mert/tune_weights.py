"""Decode the validation set once, and tune the weights on its lists. They are kept only if they beat the baseline."""

import logging
from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts, Tuning
from sgcl.config.evaluation import Metric
from sgcl.config.machine import Machine
from sgcl.config.mert import ENSEMBLE
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.corpus.text_form import TextForm
from sgcl.mert.kbest.list_files import write_lists
from sgcl.mert.neural_decoder import NeuralDecoder, plain_ensemble, searches_for
from sgcl.mert.search.line_search import along_each_axis
from sgcl.mert.verdict import options_for, tune_against
from sgcl.metrics.scorer import Scorer
from sgcl.results import layout
from sgcl.results.leaks import listed_leaks
from sgcl.results.tunings import Outcome, Trial, best_by
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.tables import write_table
from sgcl.translate.combined_set import CombinedSet

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    subwords: Path,
    systems: list[str],
    translations: list[Path],
    parts: DecoderParts,
    beam: int,
    metric: Metric,
    seed: int,
    machine: Machine,
    gpus: int,
    threads: int,
    outcome: Path,
    output: Path,
    surface: Path,
    pool: Path,
    ensemble: Path | None = None,
    text_form: TextForm | None = None,
    codes: Path | None = None,
) -> None:
    """`output` and `ensemble` take the translations of `mert` and of the plain ensemble."""
    references, scorer = [pair.references for pair in read_pairs(corpus)], Scorer(parts.language, parts.text.lowercase)
    singles = {system: list(read_rows(path)) for system, path in zip(systems, translations, strict=True)}
    scores = {system: getattr(scorer, metric)(lines, references) for system, lines in singles.items()}
    best = max(scores, key=scores.__getitem__)
    start, searches = plain_ensemble(parts, beam), searches_for(parts, beam)
    with ModelProcess(machine, gpus, threads, is_quiet=False) as process:
        decoder = NeuralDecoder(best_by(metric, parts), searches, process)
        valid = CombinedSet(corpus, subwords, decoder, text_form, codes)
        plain = valid.by_plain_ensemble(beam)
        # A single system may be ahead: by its tuned length, by an ensemble of its checkpoints, or of weak partners.
        is_single = len(parts.forward_systems) == 1 or scores[best] >= getattr(scorer, metric)(plain, references)
        baseline = singles[best] if is_single else plain
        # The memory has the reference of a line that was trained on, so such a line must not move the weights.
        leaks, pairs = listed_leaks(Path(layout.OVERLAP_LINES), "valid"), enumerate(read_pairs(corpus))
        found = valid.lists(start.weights, {number: baseline[number] for number, pair in pairs if pair.line in leaks})
        options = options_for(parts, metric, seed, threads)
        verdict = tune_against(baseline, found, references, np.array([*start.weights.values()]), options)
        tuned = Tuning(weights=dict(zip(parts.labels, verdict.weights.tolist(), strict=True)), searches=searches)
        lines = valid.translated(tuned.weights) if verdict.is_better else baseline
    kept = tuned if verdict.is_better else start
    result = Outcome(
        **dict(kept),
        best_single_system=best,
        falls_back=is_single and not verdict.is_better,
        bleu_before=scorer.bleu(baseline, references),
        bleu_after=scorer.bleu(lines, references),
        trial=Trial(
            metric=metric,
            baseline=best if is_single else ENSEMBLE,
            pull=verdict.pull,
            gains=verdict.gains,
            is_better=verdict.is_better,
            oracle=verdict.pool.oracle(found.lists.offsets[:-1]),
        ),
    )
    log.log(logging.INFO if verdict.is_better else logging.WARNING, result.in_words())
    write_lines(output, lines)
    if ensemble:
        write_lines(ensemble, plain)
    columns = ["feature", "weight", metric]
    points = along_each_axis(verdict.pool, weights := np.array([*kept.weights.values()]))
    write_table(surface, columns, (dict(zip(columns, point, strict=True)) for point in points))
    write_lists(pool, found.by_line(), weights)
    write_json(outcome, result.model_dump())
