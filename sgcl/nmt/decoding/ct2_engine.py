"""Decoding with CTranslate2."""

from pathlib import Path

from sgcl.nmt.decoding.searching import Search, Subwords, longest_output
from sgcl.nmt.devices import Device


def convert(checkpoint: Path, folder: Path) -> None:
    """The dictionaries lie beside the checkpoint."""
    from ctranslate2.converters import FairseqConverter

    # The workflow wrote this checkpoint, so its pickle is trusted.
    FairseqConverter(str(checkpoint), str(checkpoint.parent), unsafe_deserialization=True).convert(str(folder))


def beam_search(folder: Path, device: Device, beam: int, int8: bool = False) -> Search:
    """Gives the best candidate alone, by log-probability per token."""
    import ctranslate2

    if device.gpus:
        device.require_gpus(ctranslate2.get_cuda_device_count())
    translator = ctranslate2.Translator(
        str(folder),
        device="cuda" if device.gpus else "cpu",
        compute_type="int8" if int8 else "float32",
        intra_threads=device.threads,
    )

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        results = translator.translate_batch(
            sources, beam_size=beam, max_input_length=0, max_decoding_length=max(map(longest_output, sources))
        )
        return [result.hypotheses for result in results]

    return search
