"""Write the k-best lists of one system's averaged checkpoint: a JSON list of subword strings for each sentence."""

import json
from pathlib import Path

from sgcl.atomic import write_lines
from sgcl.corpus.pairs import read_pairs
from sgcl.nmt.devices import Device
from sgcl.nmt.fairseq_engine import candidates_of


def main(corpus: Path, weights: Path, size: int, gpus: int, threads: int, output: Path) -> None:
    sources = [pair.source for pair in read_pairs(corpus)]
    found = candidates_of(sources, [weights / "average.pt"], size, Device(gpus, threads))
    write_lines(output, (json.dumps(candidates, ensure_ascii=False) for candidates in found))
