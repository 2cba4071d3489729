"""What simpler ways of combining a finished experiment's models give, beside MERT.

    python benchmarks/mert_baselines.py EXPERIMENT [--results DIR] [--mirror DIR] [--set KEY=VALUE]...

It takes the test sets that `mert` has translated. Random search picks its weights on MERT's pool of the validation
set, and reranks the test sets' lists that MERT's weights decoded. Those hold whole lines, so the experiment needs
`evaluation.bare: true`.
"""

import argparse
import json
import os
from pathlib import Path

import numpy as np
from tabulate import tabulate

from sgcl.cli.experiments.options import plan_from
from sgcl.cli.main import add_experiment
from sgcl.config.mert import COUNTS, DISTILLED
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.mert import Options, read_lists, rerank
from sgcl.mert.judging import Judge
from sgcl.mert.kbest.pool import Pool
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.plan.combination import decoder_parts
from sgcl.results import layout
from sgcl.results.layout import Run
from sgcl.runtime.model_process import ModelProcess
from sgcl.steps.mert.tune_weights import ensemble_weights

TRIALS = 1000


def random_search(pool: Pool, signed: np.ndarray, seed: int = 1) -> np.ndarray:
    """Each feature is drawn at its own scale, and models only with the sign that makes sense."""
    lists, spreads = pool.lists, pool.lists.spreads()
    draws = np.random.default_rng(seed).uniform(-1.0 * signed, 1, (TRIALS, len(spreads)))
    trials = np.divide(draws, spreads, out=np.zeros_like(draws), where=spreads > 0)
    return max(trials, key=lambda weights: pool.quality(lists.scores(weights)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    add_experiment(parser)
    plan = plan_from(parser.parse_args())
    experiment, run = plan.experiment, Run("mert", plan.experiment.seeds[0])
    if not experiment.evaluation.bare:
        parser.error("the systems are comparable only in an experiment with `evaluation.bare: true`")
    os.chdir(plan.folder)
    parts = decoder_parts(plan, run.seed)
    options = Options(language=parts.language, lowercase=parts.text.lowercase)
    files = {"valid": Path(run.file("pool.nbest")), **{path.stem: path for path in Path(run.folder).glob("lists/*")}}
    lists = {name: read_lists(path) for name, path in files.items()}
    judges = {name: Judge([one.references for one in read_pairs(Path(layout.corpus(name)))], options) for name in lists}

    def translations_of(system: str) -> dict[str, list[str]]:
        return {name: list(read_rows(Path(run._replace(system=system).translation(name)))) for name in lists}

    equal = ensemble_weights(parts.labels, experiment.mert.forward_systems(experiment.combined_systems))
    machine = experiment.machine
    with ModelProcess(machine, min(1, machine.gpus), 1) as process:
        decoder = NeuralDecoder(parts, process)
        sets = {name: (Path(layout.subwords(name)), Path(layout.corpus(name))) for name in lists}
        ensemble = {name: rerank(decoder.decode(*paths, equal), equal) for name, paths in sets.items()}

    models = [feature.label for feature in parts.features if feature.name not in COUNTS]
    drawn = random_search(judges["valid"].pool(lists["valid"]), np.isin(parts.labels, models, invert=True))
    best = json.loads(Path(run.outcome).read_text())["best_single_system"]
    translations = {
        f"Best single system ({best})": translations_of(best),
        "Equal-weight ensemble": ensemble,
        f"Random search, {TRIALS:,} trials": {name: rerank(found, drawn) for name, found in lists.items()},
        "MERT": translations_of("mert"),
        **({DISTILLED: translations_of(DISTILLED)} if experiment.is_distilled(DISTILLED) else {}),
    }
    rows = [[method, *(judges[name].bleu(sets[name]) for name in lists)] for method, sets in translations.items()]
    print(tabulate(rows, ["", *lists], floatfmt=".2f"))


if __name__ == "__main__":
    main()
