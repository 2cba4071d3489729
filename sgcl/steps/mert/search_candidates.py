"""Decode one set under MERT's weights, into a JSON line for each candidate: its sentence, text and features."""

import json
from pathlib import Path

from sgcl.config.decoder_parts import DecoderParts
from sgcl.corpus.pairs import read_pairs
from sgcl.nmt.decoding.candidates import candidate_search
from sgcl.nmt.devices import Device
from sgcl.runtime.atomic import write_lines


def main(corpus: Path, parts: DecoderParts, weights: str, gpus: int, threads: int, output: Path) -> None:
    """`weights` is a JSON object, by the features' labels."""
    search = candidate_search(parts, json.loads(weights), Device(gpus, threads))
    write_lines(output, map(json.dumps, search([pair.source for pair in read_pairs(corpus)])))
