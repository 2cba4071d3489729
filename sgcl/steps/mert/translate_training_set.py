"""Translate one shard of the training sources with the tuned combination, for the system `distilled`."""

from pathlib import Path

from sgcl.config.decoder_parts import DecoderParts
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import read_pairs
from sgcl.mert.neural_decoder import NeuralDecoder
from sgcl.nmt.decoding.shards import decode_shard
from sgcl.results.tunings import read_outcome
from sgcl.runtime.model_process import ModelProcess
from sgcl.runtime.progress import Progress


def main(
    corpus: Path,
    subwords: Path,
    outcome: Path,
    parts: DecoderParts,
    shard: int,
    shards: int,
    machine: Machine,
    gpus: int,
    threads: int,
    output: Path,
) -> None:
    tuned, beam = read_outcome(outcome), parts.settings.distillation_beam
    samples = tuned.searches.samples * beam // parts.settings.candidates
    searches = tuned.searches.model_copy(update={"beam": tuned.searches.beam and beam, "samples": samples})
    parts.settings = parts.settings.model_copy(update={"candidates": beam})
    # Only the user's own features read the raw text.
    raw = _raw_sources(corpus, subwords) if parts.settings.own_features else {}
    # The search would tell the time left for each block, and not for the shard.
    with ModelProcess(machine, gpus, threads) as process:
        decoder = NeuralDecoder(tuned.models_of(parts), searches, process, is_training_set=True)
        search = decoder.search_under(tuned.weights)

        def translate(sources: list[str], progress: Progress) -> list[str]:
            found = search(sources, [raw.get(source, "") for source in sources])
            progress.advance(len(sources))
            return [best for (best, _), *_ in found]

        decode_shard(subwords, translate, shard, shards, output)


def _raw_sources(corpus: Path, subwords: Path) -> dict[str, str]:
    """The raw source of each pair that cleaning kept, by its subwords."""
    raw = read_pairs(corpus)
    return {kept.source: next(pair.source for pair in raw if pair.line == kept.line) for kept in read_pairs(subwords)}
