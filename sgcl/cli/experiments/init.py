"""`sgcl init`: a commented experiment to fill in."""

import shlex
from argparse import Namespace

from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines

_TEMPLATE = """\
# Paths are relative to this file. Results go to results/<this file's name>/ in the folder that you run it from.
extends: starter-cpu    # a small model for the CPU; `starter-gpu` suits 100k-1M pairs on one GPU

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

# To fine-tune, write `extends: fine-tune` above, and name the model:
# model: {start_from: Helsinki-NLP/opus-mt-en-de}

# text: {tokenize: false, lowercase: true}
# bpe:
#   merges: 8000
#   vocabulary: separate                      # suits languages with different scripts
#   model: sentencepiece                      # spells any character, and can be exported to transformers
# training: {steps: 4000}                     # warm-up, phases and checks scale with this
# sweep: {training.learning_rate: [7e-3, 1.4e-2, 2.8e-2]}     # validation picks each system's best
systems: [vanilla, fixed, dynamic, mert]      # add `cleaned` if `sgcl audit` finds noise in this corpus
seeds: [1]
"""


def main(arguments: Namespace) -> int:
    if arguments.file.exists():
        raise UserError(f"{arguments.file} exists already")
    write_lines(arguments.file, _TEMPLATE.splitlines())
    print(f"Wrote {arguments.file}. Fill in your files, then: sgcl run {shlex.quote(str(arguments.file))}")
    return 0
