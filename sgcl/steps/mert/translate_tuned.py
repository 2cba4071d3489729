"""Decode a test set, once, with the tuned weights."""

from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_rows
from sgcl.corpus.text_form import TextForm
from sgcl.mert import rerank
from sgcl.mert.kbest.list_files import write_lists
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.runtime.atomic import read_json, write_lines
from sgcl.runtime.model_process import ModelProcess
from sgcl.translate.sets import translated_set


def main(
    corpus: Path,
    subwords: Path,
    outcome: Path,
    systems: list[str],
    translations: list[Path],
    parts: DecoderParts,
    machine: Machine,
    gpus: int,
    threads: int,
    lists: Path,
    output: Path,
    text_form: TextForm | None = None,
    codes: Path | None = None,
) -> None:
    tuned = read_json(outcome)
    weights = np.array([tuned["weights"][label] for label in parts.labels])
    with ModelProcess(machine, gpus, threads, is_quiet=False) as process:
        decoder = NeuralDecoder(parts, process)
        write_lists(lists, found := decoder.decode(subwords, corpus, weights), weights)
        if tuned["falls_back"]:
            lines = list(read_rows(translations[systems.index(tuned["best_single_system"])]))
        elif text_form and codes:
            lines = translated_set(corpus, subwords, text_form, codes, parts.weights, decoder.search_under(weights))
        else:
            lines = rerank(found, weights)
    write_lines(output, lines)
