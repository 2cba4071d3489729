"""Decode a test set, once, with the tuned weights."""

from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_rows
from sgcl.mert import rerank
from sgcl.mert.kbest.list_files import write_lists
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.runtime.atomic import read_json, write_lines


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
    search_log: Path,
    lists: Path,
    output: Path,
) -> None:
    tuned = read_json(outcome)
    weights = np.array([tuned["weights"][label] for label in parts.labels])
    with NeuralDecoder(parts, machine, gpus, threads, search_log) as decoder:
        found = decoder.decode(subwords, corpus, weights)
    write_lists(lists, found, weights)
    single = translations[systems.index(tuned["best_single_system"])]
    write_lines(output, read_rows(single) if tuned["falls_back"] else rerank(found, weights))
