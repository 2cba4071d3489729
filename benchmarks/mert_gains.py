"""What `mert` with its default settings gains on a finished experiment's first test set, beside random search.

    python benchmarks/mert_gains.py RESULTS WORK [--systems NAME...] [--metric chrf]

The validation and the test set are decoded once, into WORK, and serve all seeds of tuning. RESULTS is only read.
"""

import argparse
import json
import time
from collections import defaultdict
from functools import partial
from itertools import cycle
from pathlib import Path

import numpy as np
from tabulate import tabulate

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.mert import COUNTS, Mert
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.neural_decoder import Candidate, NeuralDecoder, plain_ensemble, searches_for
from sgcl.mert.search import objective
from sgcl.mert.verdict import options_for, tune_against
from sgcl.metrics.significance import resampled_gains
from sgcl.plan.plan import Plan, latest_plan
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.runtime.atomic import write_json
from sgcl.runtime.model_process import ModelProcess
from sgcl.steps.mert import build_memory, learn_lexicon
from sgcl.translate.combined_set import CombinedSet

SEEDS, TRIALS = (1, 2, 3), 1000
FORMULAS = {"bleu": objective.BLEU, "chrf": objective.CHRF}


def random_search(pool: Pool, parts: DecoderParts, seed: int) -> np.ndarray:
    """Each feature is drawn at its own scale, and only a count may be negative."""
    spreads, signed = pool.lists.spreads(), np.array([feature.name in COUNTS for feature in parts.features])
    draws = np.random.default_rng(seed).uniform(-1.0 * signed, 1, (TRIALS, len(spreads)))
    trials = np.divide(draws, spreads, out=np.zeros_like(draws), where=spreads > 0)
    return max(trials, key=lambda weights: pool.quality(pool.lists.features @ weights))


def parts_of(plan: Plan, systems: list[str], work: Path) -> DecoderParts:
    for step, name in ((learn_lexicon, "lexical"), (build_memory, "memory")):
        if not (work / name).exists():
            step.main(plan.folder / layout.BINARIZED, work / name)
    return DecoderParts(
        checkpoints={system: plan.folder / Run(system, 1).weights / "average.pt" for system in systems},
        lexicon=work / "lexical",
        memory=work / "memory",
        features=Mert().built_in_features(systems),
        settings=Mert(),
        language=plan.experiment.data.target,
        text=plan.experiment.text,
    )


def decoded(plan: Plan, name: str, decoder: NeuralDecoder, work: Path) -> tuple[CombinedSet, list[str]]:
    """The set with its lists, and the plain ensemble's translations."""
    experiment, path = plan.experiment, work / f"{'+'.join(decoder.parts.checkpoints)}.{name}.json"
    files = plan.folder / layout.corpus(name), plan.folder / layout.subwords(name)
    codes = plan.folder / layout.codes(experiment.bpe.model, "source")
    found = CombinedSet(*files, decoder, None if experiment.evaluation.bare else plan.text_form, codes)
    if path.exists():
        found.known = {source: [Candidate(*row) for row in rows] for source, rows in json.loads(path.read_bytes())}
    plain = found.by_plain_ensemble(experiment.evaluation.beam)
    write_json(path, [*found.known.items()])
    return found, plain


def differences(ours: list[np.ndarray], theirs: list[np.ndarray], formula: int) -> str:
    """Of the means over the seeds, with the 95% interval of a paired bootstrap over the lines."""
    score = partial(objective.objective, formula)
    pairs = list(zip(cycle(theirs), ours))
    lead = np.mean([score(own.sum(axis=0)) - score(other.sum(axis=0)) for other, own in pairs])
    low, high = np.quantile(np.mean([resampled_gains(*pair, score) for pair in pairs], axis=0), [0.025, 0.975])
    return f"{lead:+.2f} ({low:+.2f} to {high:+.2f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("results", type=Path)
    parser.add_argument("work", type=Path)
    parser.add_argument("--systems", nargs="+", default=["vanilla"])
    parser.add_argument("--metric", choices=FORMULAS, default="bleu")
    parser.add_argument("--no-test", action="store_true", help="stop after the cross-validation")
    arguments = parser.parse_args()
    plan, work, metric = latest_plan(arguments.results.absolute()), arguments.work.absolute(), arguments.metric
    parts, beam = parts_of(plan, arguments.systems, work), plan.experiment.evaluation.beam
    start = plain_ensemble(parts, beam).weights

    def references(name: str) -> list:
        return [pair.references for pair in read_pairs(plan.folder / layout.corpus(name))]

    with ModelProcess(plan.experiment.machine, 0, 1) as process:
        decoder = NeuralDecoder(parts, searches_for(parts, beam), process)
        valid, plain = decoded(plan, "valid", decoder, work)
        lists, weights = valid.lists(start), defaultdict(list)
        for seed in SEEDS:
            options, began = options_for(parts, metric, seed, 1), time.process_time()
            verdict = tune_against(plain, lists, references("valid"), np.array([*start.values()]), options)
            print(f"seed {seed}: {time.process_time() - began:.1f} s,", *verdict[1:4], flush=True)
            weights["mert"].append(verdict.weights if verdict.is_better else None)
            weights["random search"].append(random_search(verdict.pool, parts, seed))
        if arguments.no_test:
            return
        name = next(iter(plan.experiment.data.test_sets))
        test, plain = decoded(plan, name, decoder, work)
        translations = {one: [[*read_rows(plan.folder / Run(one, 1).translation(name))]] for one in arguments.systems}
        translations["plain ensemble"] = [plain]
        for method, by_seed in weights.items():
            labelled = (None if one is None else dict(zip(start, one.tolist(), strict=True)) for one in by_seed)
            translations[method] = [test.translated(one) if one else plain for one in labelled]
        lists = test.lists(start)

    table = {method: [method] for method in [*translations, "oracle"]}
    for key, formula in FORMULAS.items():
        judge = Judge(references(name), options_for(parts, key, 1, 1))
        rows = {one: [judge.statistics(np.arange(len(plain)), t) for t in some] for one, some in translations.items()}
        for method, own in rows.items():
            score = np.mean([objective.objective(formula, one.sum(axis=0)) for one in own])
            table[method] += [score, differences(rows["mert"], own, formula)]
        table["oracle"] += [Pool.of(lists.lists, lists.statistics(judge), formula).oracle(lists.lists.offsets[:-1]), ""]
    print(tabulate(table.values(), [name, "BLEU", "mert's lead", "chrF", "mert's lead"], floatfmt=".2f"))


if __name__ == "__main__":
    main()
