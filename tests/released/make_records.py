"""How `0.2.0-records.tar.xz` was made: `PYTHON tests/released/make_records.py ARCHIVE`, with the Python of 0.2.0.

That release plans experiments with every kind of job and records each as done. No step runs: an output is a file
that holds its job's name.
"""

# Only the released sources have `sgcl.plan.jobs`.
# isort: skip_file
import os
import sys
import tarfile
from pathlib import Path

from sgcl.plan.jobs import jobs_of
from sgcl.plan.planning import make_plan
from sgcl.results.freshness import Freshness
from sgcl.results.provenance import store_provenance
from sgcl.results.records import Records, Usage

FOLDER = Path("/tmp/released/records")
FILES = ["a.en", "a.de", "b.tsv", "valid.tsv", "news.tsv", "scores.txt", "theirs.de", "mono.de", "program"]
FILES += ["model.pt", "dict.en.txt", "dict.de.txt", "codes"]
DATA = """
data:
  source: en
  target: de
  train: [{source: a.en, target: a.de, weight: 2, tag: web}, {file: b.tsv, trusted: true, tag: own}]
  valid: {file: valid.tsv, tag: own}
  test: {news: {file: news.tsv, tag: web}}
"""
EXPERIMENTS = {
    "systems": "extends: demo-all\nseeds: [1, 2]\ntraining: {patience: 3}",
    "guides": f"""{DATA}
systems: [cleaned, repaired, filtered, distilled]
text: {{tokenize: false}}
noise: {{misaligned: 10%}}
cleaning: {{drop_overlap: [news], max_subwords: 100, markup: true}}
audit: {{signals: [{{criterion: source-gain, guide: vanilla-50}}]}}
evaluation: {{own_metrics: {{mine: program}}}}
mert: {{features: [systems, lexical, reverse, language_model], monolingual: mono.de, own_features: {{Mine: program}}}}
guides:
  small: {{model: {{layers: 1}}}}
  theirs: {{translations: theirs.de}}
  outside: {{fairseq: model.pt, codes: codes, text: {{lowercase: true}}}}
own_systems:
  by-small: {{guide: small, metric: chrf, training: {{steps: 9000}}}}
  by-theirs: {{guide: theirs, metric: mine}}
  by-outside: {{guide: outside}}
  by-file: {{file: scores.txt, schedule: competence-time}}
  by-loss: {{criterion: loss}}
""",
    "pieces": f"""{DATA}
extends: starter-cpu
bpe: {{model: sentencepiece}}
seeds: [1, 2]
sweep: {{training.learning_rate: [0.01, 0.02], curriculum.dynamic.wins: [1, 2]}}
""",
    "downloads": "extends: wmt14-en-de",
}


def record_all(name: str) -> None:
    plan = make_plan([Path(f"{name}.yaml")], [("machine.cache", "cache")])
    records = Records(plan.folder, Path("cache"))
    jobs = jobs_of(plan)
    in_order = Freshness(jobs, records).leading_to(path for job in jobs for path in job.outputs.values())
    for job in (job for job in in_order if job.is_recorded):
        for output in map(plan.folder.joinpath, job.outputs.values()):
            is_model = job.step == "training.train"
            names = ["training.json", "validations.tsv", "weights/best-1.pt"] if is_model else [""]
            for file in map(output.joinpath, ["dict.source.txt"] if output.name == "binarized" else names):
                file.parent.mkdir(parents=True, exist_ok=True)
                file.write_text(job.name)
        records.store(records.describe(job, records.inputs_of(job), Usage(), []))
    store_provenance(plan.folder, plan.experiment, plan.checksums, plan.origins)


def main(archive: Path) -> None:
    FOLDER.mkdir(parents=True)
    os.chdir(FOLDER)
    for name in FILES:
        Path(name).write_text(name)
    Path("program").chmod(0o755)
    for name, text in EXPERIMENTS.items():
        Path(f"{name}.yaml").write_text(text)
        record_all(name)
    with tarfile.open(archive, "w:xz") as file:
        for path in sorted(Path().iterdir()):
            file.add(path, filter=lambda member: member.replace(uid=0, gid=0, uname="", gname="", mtime=0, deep=False))


if __name__ == "__main__":
    main(Path(sys.argv[1]).absolute())
