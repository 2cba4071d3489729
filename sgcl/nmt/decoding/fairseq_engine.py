"""Beam search and forced decoding with fairseq."""

import math
from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch
from fairseq import utils
from fairseq.data import Dictionary, data_utils
from fairseq.dataclass.configs import FairseqConfig
from fairseq.models import FairseqEncoderDecoderModel
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator
from torch.nn.functional import cross_entropy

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


def beam_search(ensemble: EnsembleModel, beam: int) -> Search:
    """fairseq's own search. Candidates are ranked by log-probability per token."""
    dictionary = ensemble.single_model.decoder.dictionary
    generator = SequenceGenerator(ensemble, dictionary, beam, max_len_a=LENGTH_FACTOR, max_len_b=LENGTH_MARGIN)

    def search(sources: list[Subwords]) -> list[list[Subwords]]:
        found = generator.generate([], {"net_input": encoder_input(ensemble.single_model, sources)})
        return [[Hypothesis(subwords_of(dictionary, one), float(one["score"])) for one in ranked] for ranked in found]

    return search


def plain_greedy_search(checkpoint: Path, device: Device, trusted: bool = False) -> Search:
    """fairseq's own search, for any architecture."""
    return beam_search(EnsembleModel(load_models([checkpoint], device, trusted)), beam=1)


def subwords_of(dictionary: Dictionary, candidate: dict[str, torch.Tensor]) -> Subwords:
    return [dictionary[token] for token in candidate["tokens"].tolist()[:-1]]


def log_probabilities(model: FairseqEncoderDecoderModel, sources: list[str], targets: list[str]) -> np.ndarray:
    """The natural logarithm of each target's probability, its end included; 0 if both sides are empty."""
    return ensemble_log_probabilities([model], sources, targets)[:, 0]


@torch.no_grad()
def ensemble_log_probabilities(
    models: Sequence[FairseqEncoderDecoderModel], sources: list[str], targets: list[str]
) -> np.ndarray:
    """A column for each model, and a last one for the mean of their probabilities at each subword."""
    parts = [
        (number, source_part, target_part.split())
        for number, (source, target) in enumerate(zip(sources, targets, strict=True))
        for source_part, target_part in zip(source.split(PART_BREAK), target.split(PART_BREAK), strict=True)
    ]
    dictionary = models[0].decoder.dictionary

    def totals_of(batch: list[int]) -> np.ndarray:
        _, batch_sources, batch_targets = zip(*(parts[index] for index in batch), strict=True)
        # The candidates of one source share its encoding.
        row_of = {source: row for row, source in enumerate(dict.fromkeys(batch_sources))}
        inputs = encoder_input(models[0], [source.split() for source in row_of])
        rows = inputs["src_tokens"].new_tensor([row_of[source] for source in batch_sources])
        gold = _padded(dictionary, batch_targets).to(rows.device)
        previous = _padded(dictionary, batch_targets, move_eos_to_beginning=True).to(rows.device)
        is_real, scores = gold != dictionary.pad(), torch.zeros(*gold.shape, len(models) + 1, device=rows.device)
        for column, model in enumerate(models):
            encoded = model.encoder.reorder_encoder_out(model.encoder(**inputs), rows)
            states, _ = model.decoder(previous, encoded, features_only=True)
            scores[:, :, column][is_real] = _scores_of(model, states[is_real], gold[is_real])
        scores[:, :, -1] = (scores[:, :, :-1].logsumexp(dim=2) - math.log(len(models))) * is_real
        return scores.sum(dim=1).cpu().numpy()

    totals = np.zeros((len(sources), len(models) + 1))
    progress = Progress("candidates", len(parts))
    lengths = [max(len(source.split()), len(target)) for _, source, target in parts]
    for batch, found in in_batches(totals_of, lengths, _SCORED_TOKENS):
        np.add.at(totals, [parts[index][0] for index in batch], found)
        progress.advance(len(batch))
    return totals


def _scores_of(model: FairseqEncoderDecoderModel, states: torch.Tensor, gold: torch.Tensor) -> torch.Tensor:
    """On the CPU, a few tokens at a time, so that their logits stay in its cache."""
    size = len(gold) if gold.is_cuda else 128
    parts = zip(states.split(size), gold.split(size), strict=True)
    return torch.cat(
        [-cross_entropy(model.decoder.output_layer(own).float(), one, reduction="none") for own, one in parts]
    )


def token_ids(dictionary: Dictionary, sentence: Subwords) -> list[int]:
    return [*map(dictionary.index, as_model_reads(sentence, dictionary.indices)), dictionary.eos()]


def _padded(dictionary: Dictionary, sentences: Sequence[Subwords], **layout: bool) -> torch.Tensor:
    encoded = [torch.tensor(token_ids(dictionary, sentence)) for sentence in sentences]
    return data_utils.collate_tokens(encoded, dictionary.pad(), dictionary.eos(), **layout)


def encoder_input(model: FairseqEncoderDecoderModel, sources: Sequence[Subwords]) -> dict[str, torch.Tensor]:
    tokens = _padded(model.encoder.dictionary, sources, left_pad=True)
    inputs = {"src_tokens": tokens, "src_lengths": tokens.ne(model.encoder.dictionary.pad()).sum(dim=1)}
    return utils.move_to_cuda(inputs) if next(model.parameters()).is_cuda else inputs
