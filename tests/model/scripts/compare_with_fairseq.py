"""Prints, as JSON, how far each part of the trainer's fast path lies from fairseq's own."""

import copy
import json
import sys
import tempfile
from pathlib import Path

import numpy as np
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.modules import FairseqDropout
from fairseq.optim.adam import Adam
from fairseq.trainer import Trainer

from sgcl.config.training import Model, Training
from sgcl.nmt.fast.adam import FusedAdam
from sgcl.nmt.fast.layers import dropped
from sgcl.nmt.fast.loss import summed_scores
from sgcl.nmt.training import checkpoints, mixed_precision
from sgcl.nmt.training.fairseq_trainer import RestartingTrainer, build_trainer, fairseq_config
from sgcl.nmt.training.muon import MATRICES, Muon
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.pair_losses import pair_losses
from sgcl.nmt.training.training_pairs import TrainingPairs

data, answers = Path(sys.argv[1]), {}
pairs = TrainingPairs(data)
everything = np.arange(len(pairs.source.sizes))


def flat(tensors):
    return torch.cat([tensor.flatten() for tensor in tensors])


def error(ours, theirs):
    return float((ours - theirs).abs().max() / theirs.abs().max())


def gradient(loss, model):
    return flat(torch.autograd.grad(loss / 3, model.parameters()))


for pre_norm in (False, True):
    shape = Model(
        layers=2,
        decoder_layers=3 if pre_norm else None,
        width=32,
        feed_forward=48,
        heads=2,
        dropout=0,
        pre_norm=pre_norm,
    )
    training = Training(label_smoothing=0.2).with_shares_in_steps()
    trainer = build_trainer(fairseq_config(data, Path(), shape, training, seed=1, workers=1, cuda=False))
    trainer.task.load_dataset("train")
    dataset, model = trainer.task.dataset("train"), trainer.model
    plain = LabelSmoothedCrossEntropyCriterion(trainer.task, False, 0.2)
    theirs = dataset.collater([dataset[index] for index in everything])
    ours = pairs.sample(theirs["id"].numpy())
    loss, _, logged = trainer.criterion(model, ours)
    plain_loss, _, plain_logged = plain(model, theirs)
    weights = np.array([0.2, 1.0, 0.0, 0.7])
    weighted = trainer.criterion(model, pairs.sample(everything[:4], weights))[0]
    one_by_one = sum(weight * plain(model, dataset.collater([dataset[n]]))[0] for n, weight in enumerate(weights))
    in_rows = packed_sample(pairs, everything[:4], weights, 0, np.random.default_rng(0))
    packed_weighted = trainer.criterion(model, in_rows)[0]
    packed = trainer.criterion(model, packed_sample(pairs, everything, None, 0, np.random.default_rng(0)))[0]
    trainer.criterion.precision = torch.bfloat16
    rounded, plain_gradient = trainer.criterion(model, ours)[0], gradient(plain_loss, model)
    answers["pre_norm" if pre_norm else "post_norm"] = {
        "layers": [len(model.encoder.layers), len(model.decoder.layers)],
        "ours": {key: float(value) for key, value in logged.items()},
        "fairseq": {key: float(value) for key, value in plain_logged.items()},
        "gradient_error": error(gradient(loss, model), plain_gradient),
        "bfloat16_error": error(gradient(rounded, model), plain_gradient),
        "bfloat16_loss": float(rounded),
        "weighted_error": error(gradient(weighted, model), weighted_gradient := gradient(one_by_one, model)),
        "packed_error": error(gradient(packed, model), plain_gradient),
        "packed_weighted_error": error(gradient(packed_weighted, model), weighted_gradient),
    }

some = everything[::-9].copy()
alone = torch.stack([plain(model, dataset.collater([dataset[index]]))[2]["nll_loss"] for index in some])
answers["pair_loss_error"] = error(torch.from_numpy(pair_losses(model, pairs, some)), alone)
answers["same_batch"] = ours["target"].equal(theirs["target"]) and all(
    ours["net_input"][key].tolist() == value.tolist() for key, value in theirs["net_input"].items()
)

answers["normaliser_errors"] = []
torch.manual_seed(0)
# At the larger scale, the exponentials overflow.
for scale in (1, 40):
    states, words = (scale * torch.randn(1500, 8)).requires_grad_(), torch.randn(1000, 8, requires_grad=True)
    weights, targets = torch.rand(1500), torch.randint(1000, [1500])
    scores = states @ words.T
    plain_parts = scores.logsumexp(1), scores[range(1500), targets], scores.sum(1)
    for found, part in zip(summed_scores(states, words, targets, weights), plain_parts, strict=True):
        sums = found, part @ weights
        gradients = (flat(torch.autograd.grad(total, [states, words], retain_graph=True)) for total in sums)
        answers["normaliser_errors"] += [error(*sums), error(*gradients)]

start = [torch.randn(5, 7), torch.randn(3)]
moves = []
for kind in (FusedAdam, Adam):
    torch.manual_seed(0)
    parameters = [torch.nn.Parameter(tensor) for tensor in copy.deepcopy(start)]
    optimizer = kind(parameters, lr=0.01, betas=(0.9, 0.98), eps=1e-3, weight_decay=0.1)
    for _ in range(20):
        for parameter in parameters:
            parameter.grad = 0.01 * torch.randn_like(parameter)
        optimizer.step()
    moves.append(flat(parameters) - flat(start))
answers["adam_error"] = error(*moves)

# A GPU's float16 and loss scaling, here on the CPU. The scale doubles at each step.
mixed_precision._STEPS_TO_GROW = 1
for name in ("adam", "muon"):
    training, trained = Training(warmup=1, optimizer=name, learning_rate=1e-5).with_shares_in_steps(), []
    with tempfile.TemporaryDirectory() as folder:
        for scaled in (False, True):
            config = fairseq_config(data, Path(folder), shape, training, seed=1, workers=1, cuda=False)
            config.common.amp = scaled
            trainer = build_trainer(config, "float16" if scaled else "float32")
            for _ in range(3):
                trainer.train_step([pairs.sample(everything[:2])])
            states = trainer.optimizer.optimizer.state.values()
            trained.append(flat(state.get("exp_avg", state.get("momentum_buffer")) for state in states))
        checkpoints.save_for_resuming(trainer, Path(folder), {})
        resumed = build_trainer(config)
        resumed.load_checkpoint(f"{folder}/resume-3.pt")
    answers[f"{name}_scaling"] = {"error": error(*trained), "resumed_scale": resumed.optimizer.scale}

state = trainer.optimizer.optimizer.state
with_momentum = [name for name, weights in trainer.model.named_parameters() if "momentum_buffer" in state[weights]]
answers["muon_takes"] = sorted({name.split(".")[-2] for name in with_momentum})


def updates_under(train_step):
    """Of two batches each, and clipped. Returns the losses and Adam's mean gradients."""
    training = Training(warmup=1, clip_norm=0.1).with_shares_in_steps()
    trainer = build_trainer(fairseq_config(data, Path(), shape, training, seed=1, workers=1, cuda=False))
    losses = [train_step(trainer, [pairs.sample(everything[n:20:2]) for n in range(2)]) for _ in range(3)]
    return torch.tensor(losses), flat(state["exp_avg"] for state in trainer.optimizer.optimizer.state.values())


fairseqs = updates_under(lambda *given: float(Trainer.train_step(*given)["loss"]))
answers["update_errors"] = list(map(error, updates_under(RestartingTrainer.train_step), fairseqs))


def moves_under(optimizers_of):
    """Of four matrices, and of an embedding and a bias."""
    torch.manual_seed(0)
    start = [torch.randn(size) for size in ((16, 16), (16, 16), (16, 40), (40, 16), (50, 16), (16,))]
    parameters = [torch.nn.Parameter(tensor.clone()) for tensor in start]
    for matrix in parameters[:4]:
        matrix.param_group = MATRICES
    optimizers = optimizers_of(parameters)
    for _ in range(20):
        for parameter in parameters:
            parameter.grad = torch.randn_like(parameter)
        for optimizer in optimizers:
            optimizer.step()
    moves = [parameter.detach() - tensor for parameter, tensor in zip(parameters, start, strict=True)]
    return flat(moves[:4]), flat(moves[4:])


rate = {"lr": 0.01, "weight_decay": 0.1}
pytorchs = moves_under(
    lambda all: [torch.optim.Muon(all[:4], adjust_lr_fn="match_rms_adamw", **rate), Adam(all[4:], **rate)]
)
answers["muon_errors"] = {}
for precision in ("bfloat16", "float32"):
    Muon.precision = getattr(torch, precision)
    ours = moves_under(lambda all: [Muon(all, **rate)])
    answers["muon_errors"] |= {precision: error(ours[0], pytorchs[0]), "adams_part": error(ours[1], pytorchs[1])}

left = dropped(FairseqDropout(0.3), torch.ones(999, 333))
answers["dropout"] = {"share": float((left == 0).float().mean()), "mean": float(left.mean())}
print(json.dumps(answers))
