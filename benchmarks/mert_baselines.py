"""What simpler ways of combining a finished experiment's models give, beside MERT.

    python benchmarks/mert_baselines.py EXPERIMENT [--results DIR] [--mirror DIR] [--set KEY=VALUE]...

Random search gets the lists that MERT's weights decode: it picks on those of the validation set.
"""

import argparse
import json
import os
import tempfile
from pathlib import Path

import numpy as np
from tabulate import tabulate

from sgcl.cli.experiment_options import plan_from
from sgcl.cli.main import add_experiment
from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.mert import COUNTS
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.mert import Lists, Options, read_lists, rerank
from sgcl.mert.judging import Judge
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.mert.pool import Pool
from sgcl.plan.jobs.mert import tuning_jobs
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
    experiment, seed = plan.experiment, plan.experiment.seeds[0]
    os.chdir(plan.folder)
    parts = DecoderParts(**next(tuning_jobs(plan, seed)).options["parts"])
    options = Options(language=parts.language, lowercase=parts.text.lowercase)
    judges = {
        name: Judge([one.references for one in read_pairs(Path(f"corpus/{name}.pairs"))], options) for name in plan.sets
    }
    tuned = json.loads(Path(f"mert/seed-{seed}/weights.json").read_text())
    lists = {name: read_lists(f"mert/seed-{seed}/lists/{name}.nbest") for name in experiment.data.test_sets}

    with tempfile.TemporaryDirectory() as folder:
        decoder = NeuralDecoder(
            parts, experiment.machine, min(1, experiment.machine.gpus), 1, Path(folder, "baselines.log")
        )

        def decode(name: str, weights: np.ndarray) -> Lists:
            return decoder.decode(Path(f"bpe/{name}.pairs"), Path(f"corpus/{name}.pairs"), weights)

        equal = ensemble_weights(decoder.labels, experiment.mert.forward_systems(experiment.combined_systems))
        ensemble = {name: rerank(decode(name, equal), equal) for name in plan.sets}
        weights = np.array(list(tuned["weights"].values()))
        lists["valid"] = decode("valid", weights)

    models = [feature.label for feature in parts.features if feature.name not in COUNTS]
    drawn = random_search(judges["valid"].pool(lists["valid"]), np.isin(decoder.labels, models, invert=True))
    best = tuned["best_single_system"]
    translations = {
        f"Best single system ({best})": {
            name: list(read_rows(Path(f"translations/{best}/seed-{seed}/{name}.txt"))) for name in plan.sets
        },
        "Equal-weight ensemble": ensemble,
        f"Random search, {TRIALS:,} trials": {name: rerank(lists[name], drawn) for name in plan.sets},
        "MERT": {name: rerank(lists[name], weights) for name in plan.sets},
    }
    rows = [[method, *(judges[name].bleu(sets[name]) for name in plan.sets)] for method, sets in translations.items()]
    print(tabulate(rows, ["", *plan.sets], floatfmt=".2f"))


if __name__ == "__main__":
    main()
