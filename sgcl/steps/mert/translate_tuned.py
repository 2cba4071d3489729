"""Decode a test set once, and translate it under the tuned weights and by the plain ensemble."""

from pathlib import Path

import numpy as np

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_rows
from sgcl.corpus.text_form import TextForm
from sgcl.mert.kbest.list_files import write_lists
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.results.tunings import read_outcome
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.model_process import ModelProcess
from sgcl.translate.combined_set import CombinedSet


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
    ensemble: Path | None = None,
    text_form: TextForm | None = None,
    codes: Path | None = None,
) -> None:
    tuned = read_outcome(outcome)
    with ModelProcess(machine, gpus, threads, is_quiet=False) as process:
        decoder = NeuralDecoder(tuned.models_of(parts), tuned.searches, process)
        test = CombinedSet(corpus, subwords, decoder, text_form, codes)
        weights = np.array([tuned.weights.get(label, 0.0) for label in parts.labels])
        write_lists(lists, test.lists(tuned.weights).by_line(), weights)
        if ensemble:
            write_lines(ensemble, test.by_plain_ensemble(tuned.searches.beam))
        single = translations[systems.index(tuned.best_single_system)]
        write_lines(output, read_rows(single) if tuned.falls_back else test.translated(tuned.weights))
