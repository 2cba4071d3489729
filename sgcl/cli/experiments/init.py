"""`sgcl init`: a commented experiment to fill in."""

import shlex
from argparse import Namespace

from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines

_TEMPLATE = """\
# Paths are relative to this file. Results go to results/<this file's name>/ in the folder that you run it from.
extends: auto           # chooses the vocabulary, the model and its training for your corpus and this machine
training:
  minutes: 5            # the time of one training. The run says whether more would pay

data:
  source: en            # language codes
  target: de
  # Two aligned text files, which may be compressed. A list joins several corpora. Other forms:
  #   {file: corpus.tsv}                      also .csv, .xlsx, .jsonl, .parquet, .tmx, .xlf, .po and .mo
  #   {file: locales/de, exclude: drafts}     a folder, or a wildcard in quotes
  #   {archive: corpus.tgz, source: data/train.en, target: data/train.de}
  #   {name: ours, source: ours.en, target: ours.de, weight: 3, trusted: true, tag: legal}
  train: {source: train.en, target: train.de}
  # Without these, 1,000 pairs each are held out from `train`.
  # valid: {source: valid.en, target: valid.de}
  # test:
  #   news: {source: news.en, target: news.de}

# machine: {gpus: 1}                          # or {threads: 4}
# evaluation: {metric: chrf}                  # suits languages with long words better than BLEU

# To fine-tune, name the model:
# model: {start_from: Helsinki-NLP/opus-mt-en-de}

# text: {tokenize: false, lowercase: true}
# bpe: {merges: 8000}                         # any setting that you give wins
# sweep: {training.learning_rate: [5e-3, 1e-2, 2e-2]}     # validation picks each system's best
systems: [vanilla]      # `fixed` and `dynamic` add curricula. Add `cleaned` if `sgcl audit` finds noise
seeds: [1]
"""


def main(arguments: Namespace) -> int:
    if arguments.file.exists():
        raise UserError(f"{arguments.file} exists already")
    write_lines(arguments.file, _TEMPLATE.splitlines())
    print(f"Wrote {arguments.file}. Fill in your files, then: sgcl run {shlex.quote(str(arguments.file))}")
    return 0
