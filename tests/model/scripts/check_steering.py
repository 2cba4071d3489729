"""Prints, as JSON, the scores of a steered search beside the forced features of its candidates."""

import json
import sys
from pathlib import Path

from sgcl.config.mert import Feature
from sgcl.config.text import PART_BREAK
from sgcl.corpus.pairs import read_pairs
from sgcl.nmt.decoding.features import FeatureSet
from sgcl.nmt.devices import Device

results, weights = Path(sys.argv[1]), {Feature(name): weight for name, weight in json.loads(sys.argv[2]).items()}
checkpoints = {name: results / f"models/{name}/seed-1/weights/average.pt" for name in ("vanilla", "language_model")}
features = FeatureSet(checkpoints, results / "features/lexical", results / "features/memory", Device(gpus=0, threads=1))
sources = [pair.source.split(PART_BREAK)[0] for pair in read_pairs(results / "bpe/valid.pairs")]
found = features.search(weights, 4, [source.split() for source in sources])
rows = [(source, " ".join(one), one.score) for source, beam in zip(sources, found, strict=True) for one in beam]
sources, candidates, scores = map(list, zip(*rows, strict=True))
values = features.values(list(weights), sources, candidates).tolist()
print(json.dumps({"candidates": candidates, "searched": scores, "forced": values}))
