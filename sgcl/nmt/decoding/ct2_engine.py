"""Decoding with CTranslate2."""

import json
import math
import os
from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from pathlib import Path

from sgcl.config.decoding import Decoding
from sgcl.corpus.subwords.unknown_subwords import as_model_reads
from sgcl.nmt.decoding.searching import Hypothesis, Search, Subwords, longest_output
from sgcl.nmt.devices import Device
from sgcl.runtime.atomic import read_json, write_json
from sgcl.runtime.parallel import chunks

# The language tokens that begin each source and each translation of a multilingual model.
_PREFIXES = "prefixes.json"
_SMALL_BYTES, _CANDIDATES_OF_PART = 100e6, 50
_INSTRUCTIONS = "CT2_FORCE_CPU_ISA"


def convert(checkpoint: Path, folder: Path, decoding: Decoding | None = None) -> None:
    """The dictionaries lie beside the checkpoint. The biases of `decoding` become part of the weights."""
    from sgcl.nmt.pretrained.to_ctranslate2 import convert_checkpoint

    if any(prefixes := convert_checkpoint(checkpoint, folder, decoding or Decoding())):
        write_json(folder / _PREFIXES, prefixes)


def beam_search(
    folder: Path, device: Device, beam: int, precision: str = "float32", no_repeat: int = 0, scored: bool = False
) -> Search:
    """Ranks by log-probability per token. It gives the best candidate alone, or the whole beam if that is `scored`."""
    import ctranslate2

    if device.gpus:
        device.require_gpus(ctranslate2.get_cuda_device_count())
    place = "cuda" if device.gpus else "cpu"
    in_parts = scored and works_in_parts(folder, device)
    with _wide_vectors() if in_parts else nullcontext():
        translator = ctranslate2.Translator(
            str(folder),
            device=place,
            compute_type=precision if precision in ctranslate2.get_supported_compute_types(place) else "float32",
            inter_threads=device.threads if in_parts else 1,
            intra_threads=1 if in_parts else device.threads,
        )
        if in_parts:
            # Its first computation settles the instructions for this process.
            translator.translate_batch([["a"]], max_decoding_length=1)
    dictionary = _source_dictionary(folder)
    before, forced = read_json(folder / _PREFIXES) if (folder / _PREFIXES).exists() else ([], [])

    def begun(sources: list[Subwords]) -> list:
        return translator.translate_batch(
            [[*before, *as_model_reads(source, dictionary)] for source in sources],
            target_prefix=[forced] * len(sources) if forced else None,
            asynchronous=True,
            beam_size=beam,
            num_hypotheses=beam if scored else 1,
            return_scores=scored,
            no_repeat_ngram_size=no_repeat,
            max_input_length=0,
            max_decoding_length=max(map(longest_output, sources)) + len(forced),
            min_decoding_length=1 + len(forced),
        )

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        parts = chunks(sources, math.ceil(_CANDIDATES_OF_PART / beam)) if in_parts else [sources]
        coming = [one for part in parts for one in begun(part)]
        results = (one.result() for one in coming)
        return [
            [
                Hypothesis(tokens[len(forced) :], score)
                for tokens, score in zip(one.hypotheses, one.scores or [0.0], strict=True)
            ]
            for one in results
        ]

    return search


def works_in_parts(folder: Path, device: Device) -> bool:
    """A small model is quickest on parts of a batch that fit into the cache, with a thread for each."""
    return not device.gpus and (folder / "model.bin").stat().st_size < _SMALL_BYTES


@contextmanager
def _wide_vectors() -> Iterator[None]:
    """CTranslate2 leaves AVX-512 off, since it slows early processors down. Those lack bfloat16."""
    about = Path("/proc/cpuinfo")
    if is_ours := _INSTRUCTIONS not in os.environ and about.exists() and "avx512_bf16" in about.read_text():
        os.environ[_INSTRUCTIONS] = "AVX512"
    try:
        yield
    finally:
        # A job that inherited it might run on another processor.
        if is_ours:
            del os.environ[_INSTRUCTIONS]


def precision_of(engine: str, device: Device) -> str:
    """That which a value of `recovery.engine` asks for. CPUs have no float16."""
    named = engine.partition("-")[2]
    return named if named == "int8" or (named and device.gpus) else "float32"


def _source_dictionary(folder: Path) -> frozenset[str]:
    """Empty for a model from an old converter, which wrote no JSON. Its subwords then stay as they are."""
    for path in (folder / "shared_vocabulary.json", folder / "source_vocabulary.json"):
        if path.exists():
            return frozenset(json.loads(path.read_bytes()))
    return frozenset()
