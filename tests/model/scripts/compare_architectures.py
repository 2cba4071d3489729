"""Prints, as JSON, how far sgcl's losses and searches lie from fairseq's own, for each variant of the Transformer."""

import copy
import json
import sys
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import torch
from fairseq import tasks, utils
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.sequence_generator import EnsembleModel

from sgcl.config.training import Model, Training
from sgcl.nmt.decoding.fairseq_engine import beam_search, log_probabilities
from sgcl.nmt.decoding.log_linear import Steering, steered_search
from sgcl.nmt.devices import Device
from sgcl.nmt.fast import loss
from sgcl.nmt.fast.search import ensemble_search
from sgcl.nmt.fast.support import supports, supports_packing
from sgcl.nmt.training.fairseq_trainer import fairseq_config
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.probe import ModelProbe
from sgcl.nmt.training.training_pairs import TrainingPairs

data, variants = Path(sys.argv[1]), json.loads(sys.argv[2])
shape = Model(layers=1, width=16, feed_forward=16, heads=2, dropout=0)
config = fairseq_config(data, Path(), shape, Training().with_shares_in_steps(), seed=1, workers=1, cuda=False)
task, pairs = tasks.setup_task(config.task), TrainingPairs(data)
some, weights = np.arange(4), np.array([0.2, 1.0, 0.0, 0.7])
sources = [pairs.source.subwords(pair).split()[: 1 + pair] for pair in some[:2]]
ours, theirs = (
    kind(task, False, 0.2) for kind in (loss.LabelSmoothedCrossEntropyCriterion, LabelSmoothedCrossEntropyCriterion)
)


def built(changes):
    options = copy.deepcopy(config.model)
    vars(options).update(changes)
    torch.manual_seed(0)
    model = task.build_model(options)
    # Ones and zeros would hide a scale or a bias that is left out.
    for parameter in model.parameters():
        parameter.data += 0.3 * torch.randn_like(parameter)
    return model


def error(found, expected):
    found, expected = torch.as_tensor(found).detach(), torch.as_tensor(expected).detach()
    return float((found - expected).abs().max() / expected.abs().max())


def loss_and_gradient(criterion, model, sample):
    model.zero_grad()
    before = copy.deepcopy(model.state_dict())
    with utils.set_torch_seed(1):
        total = criterion(model.train(), sample)[0]
        total.backward()
    # Quantisation noise changes the weights in place.
    torch.nn.Module.load_state_dict(model, before)
    return total, torch.cat([weight.grad.flatten() for weight in model.parameters() if weight.grad is not None])


def packed_with_sampled_words():
    """All words are drawn, in another order."""
    sample, numbers = packed_sample(pairs, some, None, 0, np.random.default_rng(0)), torch.randperm(len(task.tgt_dict))
    words = {"numbers": numbers, "bias": torch.zeros(len(numbers)), "target": numbers.argsort()[sample["target"]]}
    return sample | {"words": words}


def steering_error(model):
    steering = [Steering(model, 0.7, reads_source=True), Steering(model, 0.2, reads_source=False)]
    # Padding and the other control symbols cannot be scored again from text.
    bonuses = np.where(np.isin(np.arange(len(task.target_dictionary)), [0, 1, 3]), -np.inf, 0)
    found = steered_search(steering, np.tile(bonuses, (len(sources), 1)), [], 2, sources)
    beams = zip(map(" ".join, sources), found, strict=True)
    rows = [(source, " ".join(one), one.score) for source, beam in beams for one in beam]
    given, targets, scores = map(list, zip(*rows, strict=True))
    forced = 0.7 * log_probabilities(model, given, targets) + 0.2 * log_probabilities(model, [""] * len(rows), targets)
    return error(scores, forced)


def compared(changes):
    model = built(changes)
    samples = [pairs.sample(some), *([packed_with_sampled_words()] if supports_packing(model) else [])]
    expected = loss_and_gradient(theirs, model, samples[0])
    errors = [found for sample in samples for found in map(error, loss_and_gradient(ours, model, sample), expected)]
    probe = ModelProbe(SimpleNamespace(get_model=model.eval), pairs, None, None, Device(0, 1), 0)
    with torch.no_grad():
        alone = [theirs(model.eval(), pairs.sample(np.array([pair])))[2] for pair in some]
        weighted = ours(model, pairs.sample(some, weights))[0]
    errors += [error(weighted, sum(weight * one["loss"] for weight, one in zip(weights, alone, strict=True)))]
    errors += [error(probe.losses()[some], [one["nll_loss"] for one in alone]), steering_error(model)]
    greedy = beam_search(EnsembleModel([model]), 1)
    same_greedy = probe.translate([" ".join(sources[0])]) == [" ".join(greedy(sources[:1])[0][0])]
    same_beam = ensemble_search([model], 2)(sources) == beam_search(EnsembleModel([model]), 2)(sources)
    in_training = supports(model)
    model.prepare_for_inference_(config)
    return {"fast": [in_training, supports(model)], "errors": errors, "same_searches": same_greedy and same_beam}


print(json.dumps({name: compared(changes) for name, changes in variants.items()}))
