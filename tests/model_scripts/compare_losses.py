"""Prints, as JSON, the loss of one padded batch and how far its gradients lie from those of fairseq's own loss."""

import json
import sys
from pathlib import Path

import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion

from sgcl.config.training import Model, Training
from sgcl.nmt.fairseq_trainer import build_trainer, fairseq_config

model = Model(layers=1, width=32, feed_forward=32, heads=2, dropout=0)
training = Training(label_smoothing=0.2).with_shares_in_steps()
trainer = build_trainer(fairseq_config(Path(sys.argv[1]), Path(), model, training, seed=1, workers=1, cuda=False))
dataset = trainer.task.dataset("train")
sample = dataset.collater([dataset[index] for index in range(len(dataset))])
logs, gradients = [], []
for criterion in (trainer.criterion, LabelSmoothedCrossEntropyCriterion(trainer.task, False, 0.2)):
    loss, _, logged = criterion(trainer.model, sample)
    logs.append({key: float(value) for key, value in logged.items()})
    gradients.append(torch.cat([part.flatten() for part in torch.autograd.grad(loss / 3, trainer.model.parameters())]))
error = (gradients[0] - gradients[1]).abs().max() / gradients[1].abs().max()
print(json.dumps({"ours": logs[0], "fairseq": logs[1], "gradient_error": float(error)}))
