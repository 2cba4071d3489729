"""Translate a validation or test set with one system, into plain text with a line for each sentence."""

from pathlib import Path

from sgcl.config.evaluation import Evaluation
from sgcl.config.machine import Machine
from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.corpus.text_form import TextForm
from sgcl.results.models import weights_by
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_process import ModelProcess
from sgcl.translate.searches import checkpoint_search
from sgcl.translate.sets import translated_set


def main(
    corpus: Path,
    weights: Path,
    language: str,
    text: Text,
    evaluation: Evaluation,
    machine: Machine,
    gpus: int,
    threads: int,
    output: Path,
    text_form: TextForm | None = None,
    raw: Path | None = None,
    codes: Path | None = None,
) -> None:
    """`corpus` has the sources as subwords, which is all that `evaluation.bare` needs."""
    with ModelProcess(machine, gpus, threads) as process:
        search = checkpoint_search(
            weights_by(evaluation.metric, weights), evaluation.checkpoint_pattern, evaluation.beam, process
        )
        if text_form and raw and codes:
            write_lines(output, translated_set(raw, corpus, text_form, codes, weights, search))
        else:
            plain, found = plain_text_writer(language, text), search([pair.source for pair in read_pairs(corpus)], [])
            write_lines(output, (plain(subwords) for (subwords, _), *_ in found))
