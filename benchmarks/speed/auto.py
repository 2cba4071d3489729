"""All that is not training, in a whole run of `auto` from raw text to the report. It goes by the clock."""

import shutil
from pathlib import Path
from statistics import median

from benchmarks.documents import SGCL, prepare
from benchmarks.real_corpora import corpora
from benchmarks.speed.bench import Bench
from benchmarks.speed.comparing import OURS, Row, in_turn, spread
from benchmarks.speed.measuring import Cost, measure
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.tables import read_table

MINUTES, _MOST = 5, 0.07


def rows(bench: Bench, repeats: int) -> list[Row]:
    experiments = {"Multi30k": experiment_on_multi30k(bench)}
    if bench.mirror and all((bench.mirror / name).is_dir() for name in ("sorbian", "python-docs-fr")):
        if not (manual := bench.folder / "manual").exists():
            prepare(bench.mirror / "python-docs-fr/po.tar.xz", manual)
        real = corpora(bench.mirror, manual)
        # As in the file of `sgcl init`, which names no validation or test set.
        without_sets = {key: real["sorbian"][key] for key in ("source", "target", "train")}
        others = {"Sorbian": real["sorbian"], "Python's manual": real["manual"], "Sorbian, held out": without_sets}
        for number, (name, data) in enumerate(others.items()):
            experiments[name] = folder = bench.folder / f"auto-{number}"
            settings = {"machine": {"gpus": int(bench.gpu)}, "training": {"minutes": MINUTES * bench.size}}
            write_json(folder / "experiment.yaml", {"extends": "auto", "name": folder.name, "data": data, **settings})
    return [_row(bench, name, folder, repeats) for name, folder in experiments.items()]


def experiment_on_multi30k(bench: Bench) -> Path:
    sets = {name: bench.multi30k[name] for name in ("valid", "test")}
    return bench.workspace("auto", sets, "auto", training={"minutes": MINUTES * bench.size}).folder


def _row(bench: Bench, name: str, folder: Path, repeats: int) -> Row:
    results, of_steps, of_job = folder / "results" / folder.name, [], []

    def run() -> Cost:
        shutil.rmtree(results, ignore_errors=True)
        cost = measure([str(SGCL), "run", "experiment.yaml", "--cores", str(bench.cores)], folder)
        of_steps.append(cost.seconds - read_json(results / "models/vanilla/seed-1/training.json")["seconds"])
        of_job.append(cost.seconds - float(read_table(results / "benchmarks/train/vanilla/seed-1.tsv")[0]["s"]))
        return cost

    runs = in_turn({OURS: run}, repeats)
    shares = [seconds / cost.seconds for seconds, cost in zip(of_steps, runs[OURS], strict=True)]
    return Row(
        f"All but the steps and validations of `auto`, on {name}",
        target=f"under {_MOST:.0%}",
        measured=spread(shares, "{:.1%}"),
        met=median(shares) < _MOST,
        ours=f"{median(of_steps):.0f} of {median(cost.seconds for cost in runs[OURS]):.0f} s",
        condition=f"{median(of_job):.0f} s lie outside the training's job; "
        f"{read_table(results / 'summary.tsv')[0]['bleu']} BLEU",
        runs=runs,
    )
