"""Decoding with CTranslate2."""

import json
from pathlib import Path

from sgcl.corpus.subwords.unknown_subwords import as_model_reads
from sgcl.nmt.decoding.searching import Hypothesis, Search, Subwords, longest_output
from sgcl.nmt.devices import Device
from sgcl.runtime.atomic import read_json, write_json

# The language tokens that begin each source and each translation of a multilingual model.
_PREFIXES = "prefixes.json"


def convert(checkpoint: Path, folder: Path) -> None:
    """The dictionaries lie beside the checkpoint."""
    from sgcl.nmt.pretrained.to_ctranslate2 import convert_checkpoint

    if any(prefixes := convert_checkpoint(checkpoint, folder)):
        write_json(folder / _PREFIXES, prefixes)


def beam_search(folder: Path, device: Device, beam: int, int8: bool = False, scored: bool = False) -> Search:
    """Ranks by log-probability per token. It gives the best candidate alone, or the whole beam if that is `scored`."""
    import ctranslate2

    if device.gpus:
        device.require_gpus(ctranslate2.get_cuda_device_count())
    translator = ctranslate2.Translator(
        str(folder),
        device="cuda" if device.gpus else "cpu",
        compute_type="int8" if int8 else "float32",
        intra_threads=device.threads,
    )
    dictionary = _source_dictionary(folder)
    before, forced = read_json(folder / _PREFIXES) if (folder / _PREFIXES).exists() else ([], [])

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        results = translator.translate_batch(
            [[*before, *as_model_reads(source, dictionary)] for source in sources],
            target_prefix=[forced] * len(sources) if forced else None,
            beam_size=beam,
            num_hypotheses=beam if scored else 1,
            return_scores=scored,
            max_input_length=0,
            max_decoding_length=max(map(longest_output, sources)) + len(forced),
            min_decoding_length=1 + len(forced),
        )
        return [
            [
                Hypothesis(tokens[len(forced) :], score)
                for tokens, score in zip(one.hypotheses, one.scores or [0.0], strict=True)
            ]
            for one in results
        ]

    return search


def _source_dictionary(folder: Path) -> frozenset[str]:
    """Empty for a model from an old converter, which wrote no JSON. Its subwords then stay as they are."""
    for path in (folder / "shared_vocabulary.json", folder / "source_vocabulary.json"):
        if path.exists():
            return frozenset(json.loads(path.read_bytes()))
    return frozenset()
