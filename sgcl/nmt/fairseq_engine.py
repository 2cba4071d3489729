"""Beam search, greedy search and forced decoding with fairseq."""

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
from sgcl.nmt.searching import LENGTH_FACTOR, LENGTH_MARGIN, Search, Subwords, in_batches, longest_output, translate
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
        found = generator.generate(models, {"net_input": encoder_input(models[0], sources)})
        return [[subwords_of(dictionary, candidate) for candidate in candidates] for candidates in found]

    return search


def subwords_of(dictionary: Dictionary, candidate: dict[str, torch.Tensor]) -> Subwords:
    return [dictionary[token] for token in candidate["tokens"].tolist()[:-1]]


def greedy_search(model: FairseqEncoderDecoderModel) -> Search:
    """What `beam_search` gives with beam 1, in half the time. Validations run this many times in each training."""
    dictionary, decoder = model.decoder.dictionary, model.decoder
    end = dictionary.eos()

    @torch.no_grad()
    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        inputs = encoder_input(model, sources)
        encoded, longest = model.encoder(**inputs), max(map(longest_output, sources))
        tokens = inputs["src_tokens"].new_full((len(sources), longest + 2), end)
        rows = torch.arange(len(sources), device=tokens.device)
        unfinished = torch.ones_like(rows, dtype=torch.bool)
        state: dict = {}
        for step in range(longest):
            scores = decoder(tokens[rows, : step + 1], encoder_out=encoded, incremental_state=state)[0][:, -1]
            scores[:, [dictionary.pad()] if step else [dictionary.pad(), end]] = -torch.inf
            # NumPy's is several times faster on the CPU.
            best = scores.argmax(dim=1) if scores.is_cuda else torch.from_numpy(scores.numpy().argmax(axis=1))
            tokens[rows, step + 1] = best
            unfinished &= best != end
            if not len(kept := unfinished.nonzero()[:, 0]):
                break
            # Dropping finished sentences copies all states, so it waits until there are enough of them.
            if len(kept) <= 0.75 * len(rows):
                rows, unfinished = rows[kept], unfinished[kept]
                encoded = model.encoder.reorder_encoder_out(encoded, kept)
                decoder.reorder_incremental_state_scripting(state, kept)
        return [[[dictionary[token] for token in row[: row.index(end)]]] for row in tokens[:, 1:].tolist()]

    return search


def candidates_of(sources: list[str], checkpoints: Sequence[Path], beam: int, device: Device) -> list[list[str]]:
    """Each source's finished beam under the ensemble of `checkpoints`, the best first."""
    search = beam_search(load_models(checkpoints, device), beam)
    return translate(search, sources, device.beam_tokens(beam, len(checkpoints)), Progress("sentences", len(sources)))


@torch.no_grad()
def log_probabilities(model: FairseqEncoderDecoderModel, sources: list[str], targets: list[str]) -> np.ndarray:
    """The natural logarithm of each target's probability, its end included; 0 if both sides are empty."""
    parts = [
        (number, source_part.split(), target_part.split())
        for number, (source, target) in enumerate(zip(sources, targets, strict=True))
        for source_part, target_part in zip(source.split(PART_BREAK), target.split(PART_BREAK), strict=True)
    ]
    dictionary = model.decoder.dictionary

    def losses_of(batch: list[int]) -> np.ndarray:
        _, batch_sources, batch_targets = zip(*(parts[index] for index in batch), strict=True)
        inputs = encoder_input(model, batch_sources)
        device = inputs["src_tokens"].device
        gold = _padded(dictionary, batch_targets).to(device)
        previous = _padded(dictionary, batch_targets, move_eos_to_beginning=True).to(device)
        logits, _ = model(**inputs, prev_output_tokens=previous)
        losses = torch.nn.functional.cross_entropy(
            logits.flatten(0, 1), gold.flatten(), ignore_index=dictionary.pad(), reduction="none"
        )
        return losses.view_as(gold).sum(dim=1).cpu().numpy()

    totals = np.zeros(len(sources))
    progress = Progress("candidates", len(parts))
    lengths = [max(len(source), len(target)) for _, source, target in parts]
    for batch, losses in in_batches(losses_of, lengths, _SCORED_TOKENS):
        np.subtract.at(totals, [parts[index][0] for index in batch], losses)
        progress.advance(len(batch))
    return totals


def token_ids(dictionary: Dictionary, sentence: Subwords) -> list[int]:
    return [*map(dictionary.index, sentence), dictionary.eos()]


def _padded(dictionary: Dictionary, sentences: Sequence[Subwords], **layout: bool) -> torch.Tensor:
    encoded = [torch.tensor(token_ids(dictionary, sentence)) for sentence in sentences]
    return data_utils.collate_tokens(encoded, dictionary.pad(), dictionary.eos(), **layout)


def encoder_input(model: FairseqEncoderDecoderModel, sources: Sequence[Subwords]) -> dict[str, torch.Tensor]:
    inputs = {
        "src_tokens": _padded(model.encoder.dictionary, sources, left_pad=True),
        "src_lengths": torch.tensor([len(source) + 1 for source in sources]),
    }
    return utils.move_to_cuda(inputs) if next(model.parameters()).is_cuda else inputs
