"""Beam search and forced decoding with fairseq."""

from collections.abc import Callable, Sequence
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import utils
from fairseq.data import Dictionary, data_utils
from fairseq.dataclass.configs import FairseqConfig
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator

from sgcl.config.decoding import Decoding
from sgcl.config.text import PART_BREAK
from sgcl.corpus.subwords.unknown_subwords import as_model_reads
from sgcl.nmt.checkpoint_loading import load_model
from sgcl.nmt.decoding.searching import LENGTH_FACTOR, LENGTH_MARGIN, Hypothesis, Search, Subwords, in_batches
from sgcl.nmt.devices import Device
from sgcl.runtime.progress import Progress

# Tokens in a batch of forced decoding. Each has a logit for every word of the vocabulary.
_SCORED_TOKENS = 3000


def load_models(checkpoints: Sequence[Path], device: Device, trusted: bool = False) -> list[FairseqEncoderDecoderModel]:
    """The dictionaries lie beside the checkpoints."""
    device.prepare_torch()
    return [for_decoding(load_model(checkpoint, trusted), device) for checkpoint in checkpoints]


def for_decoding(model: FairseqEncoderDecoderModel, device: Device) -> FairseqEncoderDecoderModel:
    model.prepare_for_inference_(FairseqConfig())
    return model.cuda() if device.gpus else model


def beam_search(ensemble: EnsembleModel, beam: int, decoding: Decoding | None = None) -> Search:
    """Candidates are ranked by log-probability per token."""
    dictionary = ensemble.single_model.decoder.dictionary
    if decoding and (biases := decoding.biases(dictionary.symbols)):
        added = torch.tensor(biases, device=next(ensemble.parameters()).device)
        ensemble.forward_decoder = partial(_steered, ensemble.forward_decoder, added, decoding.no_repeat)
    generator = SequenceGenerator(ensemble, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN)

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        found = generator.generate([], {"net_input": encoder_input(ensemble.single_model, sources)})
        return [[Hypothesis(subwords_of(dictionary, one), float(one["score"])) for one in ranked] for ranked in found]

    return search


def _steered(
    forward: Callable, biases: torch.Tensor, no_repeat: int, tokens: torch.Tensor, *states: Any
) -> tuple[torch.Tensor, Any]:
    """The next subword's scores as CTranslate2 has them. fairseq's own ban on repeats would not normalise them."""
    scores, attention = forward(tokens, *states)
    scores = scores + biases
    if 0 < no_repeat < tokens.shape[1]:
        runs = tokens[:, 1:].unfold(1, no_repeat, 1)
        rows, places = (runs[:, :, :-1] == runs[:, -1:, 1:]).all(dim=2).nonzero(as_tuple=True)
        scores[rows, runs[rows, places, -1]] = -torch.inf
    return scores.log_softmax(dim=1), attention


def plain_greedy_search(checkpoint: Path, device: Device, trusted: bool = False) -> Search:
    """fairseq's own search, for any architecture."""
    return beam_search(EnsembleModel(load_models([checkpoint], device, trusted)), beam=1)


def subwords_of(dictionary: Dictionary, candidate: dict[str, torch.Tensor]) -> Subwords:
    return [dictionary[token] for token in candidate["tokens"].tolist()[:-1]]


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
    return [*map(dictionary.index, as_model_reads(sentence, dictionary.indices)), dictionary.eos()]


def _padded(dictionary: Dictionary, sentences: Sequence[Subwords], **layout: bool) -> torch.Tensor:
    encoded = [torch.tensor(token_ids(dictionary, sentence)) for sentence in sentences]
    return data_utils.collate_tokens(encoded, dictionary.pad(), dictionary.eos(), **layout)


def encoder_input(model: FairseqEncoderDecoderModel, sources: Sequence[Subwords]) -> dict[str, torch.Tensor]:
    tokens = _padded(model.encoder.dictionary, sources, left_pad=True)
    inputs = {"src_tokens": tokens, "src_lengths": tokens.ne(model.encoder.dictionary.pad()).sum(dim=1)}
    return utils.move_to_cuda(inputs) if next(model.parameters()).is_cuda else inputs
