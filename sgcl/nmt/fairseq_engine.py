"""Beam search and forced decoding with fairseq."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from fairseq import checkpoint_utils, utils
from fairseq.data import Dictionary, data_utils
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import SequenceGenerator

from sgcl.config.text import PART_BREAK
from sgcl.nmt.devices import Device
from sgcl.nmt.searching import LENGTH_FACTOR, LENGTH_MARGIN, Search, Subwords, length_batches, translate
from sgcl.progress import Progress

# Forced decoding holds a score for every word of the vocabulary at each of these.
_SCORED_TOKENS = 3000


def load_models(checkpoints: Sequence[Path], device: Device) -> list[FairseqEncoderDecoderModel]:
    """The dictionaries lie beside the checkpoints."""
    device.prepare_torch()
    models, config, _ = checkpoint_utils.load_model_ensemble_and_task(
        [str(checkpoint) for checkpoint in checkpoints], arg_overrides={"data": str(checkpoints[0].parent)}
    )
    for model in models:
        model.prepare_for_inference_(config)
    return [model.cuda() if device.gpus else model for model in models]


def beam_search(models: list[FairseqEncoderDecoderModel], beam: int) -> Search:
    """Several models form an ensemble. Candidates are ranked by log-probability per token."""
    dictionary = models[0].decoder.dictionary
    generator = SequenceGenerator(models, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN)

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        found = generator.generate(models, {"net_input": _encoder_input(models[0], sources)})
        return [
            [[dictionary[token] for token in candidate["tokens"].tolist()[:-1]] for candidate in candidates]
            for candidates in found
        ]

    return search


def candidates_of(sources: list[str], checkpoints: Sequence[Path], beam: int, device: Device) -> list[list[str]]:
    """Each source's finished beam under the ensemble of `checkpoints`, the best first."""
    search = beam_search(load_models(checkpoints, device), beam)
    batch_tokens = device.decoding_tokens * 4 // (beam * len(checkpoints) + 3)
    return translate(search, sources, batch_tokens, Progress("sentences", len(sources)))


@torch.no_grad()
def log_probabilities(model: FairseqEncoderDecoderModel, sources: list[str], targets: list[str]) -> np.ndarray:
    """The natural logarithm of each target's probability, its end included; 0 for an empty source."""
    parts = [
        (number, source_part.split(), target_part.split())
        for number, (source, target) in enumerate(zip(sources, targets, strict=True))
        for source_part, target_part in zip(source.split(PART_BREAK), target.split(PART_BREAK), strict=True)
    ]
    totals = np.zeros(len(sources))
    progress = Progress("candidates", len(parts))
    dictionary = model.decoder.dictionary
    for batch in length_batches([max(len(source), len(target)) for _, source, target in parts], _SCORED_TOKENS):
        numbers, batch_sources, batch_targets = zip(*(parts[index] for index in batch), strict=True)
        inputs = _encoder_input(model, batch_sources)
        device = inputs["src_tokens"].device
        gold = _padded(dictionary, batch_targets).to(device)
        previous = _padded(dictionary, batch_targets, move_eos_to_beginning=True).to(device)
        logits, _ = model(**inputs, prev_output_tokens=previous)
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), gold.flatten(), ignore_index=dictionary.pad(), reduction="none"
        )
        np.subtract.at(totals, list(numbers), losses.view_as(gold).sum(dim=1).cpu().numpy())
        progress.advance(len(batch))
    return totals


def _padded(dictionary: Dictionary, sentences: Sequence[Subwords], **layout: bool) -> torch.Tensor:
    encoded = [torch.tensor([*map(dictionary.index, sentence), dictionary.eos()]) for sentence in sentences]
    return data_utils.collate_tokens(encoded, dictionary.pad(), dictionary.eos(), **layout)


def _encoder_input(model: FairseqEncoderDecoderModel, sources: Sequence[Subwords]) -> dict[str, torch.Tensor]:
    inputs = {
        "src_tokens": _padded(model.encoder.dictionary, sources, left_pad=True),
        "src_lengths": torch.tensor([len(source) + 1 for source in sources]),
    }
    return utils.move_to_cuda(inputs) if next(model.parameters()).is_cuda else inputs
