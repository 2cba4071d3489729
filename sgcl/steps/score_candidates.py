"""Pool the systems' k-best lists, and give every candidate every feature."""

import json
from pathlib import Path

import numpy as np

from sgcl.atomic import write_lines
from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs, read_rows
from sgcl.corpus.subwords import join_subwords, plain_text_writer
from sgcl.nmt.devices import Device
from sgcl.nmt.fairseq_engine import load_models, log_probabilities


def main(
    corpus: Path,
    lists: list[Path],
    systems: list[str],
    weights: list[Path],
    language: str,
    text: Text,
    gpus: int,
    threads: int,
    output: Path,
) -> None:
    sentences, sources, candidates = [], [], []
    for sentence, (pair, *rows) in enumerate(zip(read_pairs(corpus), *map(read_rows, lists), strict=True)):
        for candidate in dict.fromkeys(candidate for row in rows for candidate in json.loads(row)):
            sentences.append(sentence)
            sources.append(pair.source)
            candidates.append(candidate)
    # Subwords and the end symbol: the length by which the beam search divides.
    lengths = np.array([len(candidate.split()) + 1 for candidate in candidates])
    features = {}
    for system, folder in zip(systems, weights, strict=True):
        [model] = load_models([folder / "average.pt"], Device(gpus, threads))
        features[f"{system}_total"] = log_probabilities(model, sources, candidates)
        features[f"{system}_per_word"] = features[f"{system}_total"] / lengths
    features["word_count"] = np.array([len(join_subwords(candidate)) for candidate in candidates])
    plain = plain_text_writer(language, text)
    records = (
        {"sentence": sentence, "text": plain(candidate), "features": dict(zip(features, values, strict=True))}
        for sentence, candidate, values in zip(
            sentences, candidates, np.column_stack(list(features.values())).round(5).tolist(), strict=True
        )
    )
    write_lines(output, (json.dumps(record, ensure_ascii=False) for record in records))
