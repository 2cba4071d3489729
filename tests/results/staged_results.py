"""A results folder with twelve systems and three seeds, without their trainings. Only the text steps really run."""

import random

import numpy as np

from sgcl.config.systems.rankings import Ranking
from sgcl.corpus.pairs import Pair, read_pairs, write_pairs
from sgcl.plan.planning import make_plan
from sgcl.plan.targets import Selection
from sgcl.results.records import Usage
from sgcl.runtime.atomic import write_json, write_lines
from sgcl.runtime.tables import write_table
from sgcl.steps.evaluation import compare_rankings
from sgcl.steps.ranking import split
from tests.warm import sgcl

MARKUP = r"""</td></table><script>document.title = "ran"</script><img src=x> &amp; {{ 7 * 7 }} \input{x} 5% $_#"""
FORMULA = "=SUM(1, 2) word1 word2"
EXPERIMENT = """
systems: [fixed, dynamic, competence, norm, uncertainty, loss-decline,
  random-order, hardest-first, restarts-only, filtered]
own_systems: {short-first: {criterion: length}}
seeds: [1, 2, 3]
first_seed_only: [competence, norm, uncertainty, loss-decline, hardest-first, filtered, short-first]
text: {tokenize: false, reversible: false}
cleaning: {strict: true}
bpe: {merges: 50}
machine: {gpus: 0}
recovery: {shards: 1}
data:
  source: zh
  target: en
  train: [{source: news.zh, target: news.en}, {source: web.zh, target: web.en}]
  valid: {source: test.zh, target: test.en}
  test: {newstest2017: {source: test.zh, target: test.en}, 新闻: {source: test.zh, target: test.en}}
"""


def stage(folder):
    """Returns the plan of `folder/staged.yaml`."""
    rng = random.Random(1)

    def spelt(number):
        return str(number).translate(str.maketrans("0123456789", "abcdefghij"))

    def pairs(count):
        sentences = [[rng.randrange(200) for _ in range(rng.randint(5, 14))] for _ in range(count)]
        return [
            (" ".join(chr(0x4E00 + word) for word in words), " ".join(map(spelt, words)) + " it's so-so.")
            for words in sentences
        ]

    web = [("机器 翻译 很 难", MARKUP), ("表格 公式", FORMULA), ("dropped copy", "dropped copy"), *pairs(98)]
    for name, rows in {"news": pairs(200), "web": web, "test": pairs(30)}.items():
        for language, side in zip(("zh", "en"), zip(*rows, strict=True), strict=True):
            write_lines(folder / f"{name}.{language}", side)
    (folder / "staged.yaml").write_text(EXPERIMENT, encoding="utf-8")
    sgcl("run", "staged.yaml", "overlap.tsv", "--cores", 1, cwd=folder)
    plan = make_plan([folder / "staged.yaml"], [("results", str(folder / "results"))])
    for system in plan.experiment.systems:
        for seed in plan.experiment.seeds_of(system):
            _stage_training(plan, system, seed, rng)
    _stage_recovery(plan.folder, rng)
    _stage_records(plan)
    return plan


def _stage_records(plan):
    """For the jobs whose outputs were staged, and for all before them."""
    freshness, made = Selection(plan).freshness, {}
    translations = [str(path.relative_to(plan.folder)) for path in plan.folder.glob("translations/*/*/*.txt")]
    for job in freshness.leading_to([*translations, "agreement.tsv", "overlap.tsv"]):
        inputs = {path: made[freshness.maker(path).name].digest(path) for path in job.input_paths}
        made[job.name] = freshness.records.describe(job, inputs, Usage(seconds=1), [])
        freshness.records.store(made[job.name])


def _stage_training(plan, system, seed, rng):
    model = plan.folder / f"models/{system}/seed-{seed}"
    count = {"vanilla": 1, "competence": 100}.get(system, 4)
    phases = [
        (n + 1, 1 + n * 1000 // count, (n + 1) * 1000 // count, (n + 1) * 300 // count, "cap") for n in range(count)
    ]
    steps = range(100, 1001, 100)
    checks = [(1 + step // 251, step, step / 30, 25, None) for step in steps if system == "dynamic"]
    checks += [(1 + step // 251, step, None, None, 1 / step) for step in steps if system == "uncertainty"]
    for name, columns, rows in (
        ("phases", "phase first_step last_step pairs_open ended_by", phases),
        ("checks", "phase step model_recovery vanilla_recovery uncertainty", checks),
        ("log", "step learning_rate", [(step, step**-0.5 / 100) for step in steps]),
        ("validations", "step bleu", [(step, step**0.5 + rng.random()) for step in steps]),
    ):
        names = columns.split()
        write_table(model / f"{name}.tsv", names, (dict(zip(names, row, strict=True)) for row in rows))
    record = {"seconds": 60, "versions": {}}
    write_json(model / "training.json", record)
    errors = {"vanilla": 0.4, "dynamic": 0.1}.get(system, 0.3)
    for name in plan.experiment.data.test_sets:
        lines = [
            " ".join("<b>wrong</b>" if rng.random() < errors else word for word in pair.target.split())
            for pair in read_pairs(plan.folder / f"corpus/{name}.pairs")
        ]
        write_lines(plan.folder / f"translations/{system}/seed-{seed}/{name}.txt", lines)


def _stage_recovery(results, rng):
    kept = set(np.load(results / "binarized/lines.npy").tolist())
    pairs = [pair for pair in read_pairs(results / "corpus/train.pairs") if pair.line in kept]
    scores = {pair.line: 0 if pair.target in (MARKUP, FORMULA) else round(rng.uniform(1, 60), 4) for pair in pairs}
    folder = results / "recovery/seed-1"
    translated = (Pair(pair.line, pair.source, f"translation {pair.line}", (pair.target,)) for pair in pairs)
    write_pairs(folder / "translations.pairs", translated)
    lengths, lots = {pair.line: len(pair.source) for pair in pairs}, {pair.line: rng.random() for pair in pairs}
    tables = []
    for name, by_line in {"length": lengths, "random": lots, "recovery": scores}.items():
        write_table(folder / "scores.tsv", ["line", "score"], ({"line": n, "score": s} for n, s in by_line.items()))
        tables.append(results / f"rankings/{name}/seed-1/subsets.tsv")
        split.main(folder / "scores.tsv", 4, 1, tables[-1], Ranking(criterion=name))
    compare_rankings.main(results / "binarized", [tables[-1], *tables[:-1]], results / "agreement.tsv")
