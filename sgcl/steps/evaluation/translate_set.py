"""Translate a validation or test set with one system, into plain text with a line for each sentence."""

from pathlib import Path

from sgcl.config.evaluation import Evaluation
from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.search import candidates_of
from sgcl.runtime.atomic import write_lines


def main(
    corpus: Path,
    weights: Path,
    language: str,
    text: Text,
    evaluation: Evaluation,
    gpus: int,
    threads: int,
    output: Path,
) -> None:
    checkpoints = sorted(weights.glob(evaluation.checkpoint_pattern))
    sources = [pair.source for pair in read_pairs(corpus)]
    plain = plain_text_writer(language, text)
    found = candidates_of(sources, checkpoints, evaluation.beam, Device(gpus, threads))
    write_lines(output, (plain(candidates[0]) for candidates in found))
