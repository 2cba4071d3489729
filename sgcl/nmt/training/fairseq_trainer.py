"""fairseq's Transformer and `Trainer`, set up as `fairseq-train` would."""

from pathlib import Path
from typing import Any

import numpy as np
import torch
from fairseq import options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from sgcl.config.training import Model, Training
from sgcl.nmt.fast.adam import FusedAdam
from sgcl.nmt.fast.loss import LabelSmoothedCrossEntropyCriterion
from sgcl.nmt.training.mixed_precision import AMPOptimizer


class DivergenceError(Exception):
    """Replaces FloatingPointError, on which fairseq starts a search for the cause that crashes under torch 2."""


class RestartingTrainer(Trainer):
    """Counts the learning rate's steps from the latest restart. Adam's moments are kept."""

    first_step_of_warmup = 1

    def _build_optimizer(self) -> None:
        super()._build_optimizer()
        adam: Any = getattr(self.optimizer, "fp32_optimizer", self.optimizer)
        adam.optimizer = FusedAdam(list(adam.params), **adam.optimizer_config)
        if self.cfg.common.amp:
            self._optimizer = AMPOptimizer(self.cfg, list(adam.params), adam)
        self.lr_step_update()

    def lr_step_update(self) -> float:
        coming_step = self.get_num_updates() + 1
        return self.lr_scheduler.step_update(max(1, coming_step - self.first_step_of_warmup + 1))

    def warm_up_from(self, first_step: int) -> None:
        self.first_step_of_warmup = first_step
        self.lr_step_update()

    def clip_grad_norm(self, clip_norm: float) -> torch.Tensor:
        try:
            norm = super().clip_grad_norm(clip_norm)
        except FloatingPointError as error:
            # Mixed precision has reached its lowest loss scale.
            raise DivergenceError from error
        if not (self.cfg.common.amp or torch.isfinite(norm)):
            raise DivergenceError
        return norm


def fairseq_config(
    data: Path, folder: Path, model: Model, training: Training, seed: int, workers: int, cuda: bool
) -> DictConfig:
    joint = (data / "dict.source.txt").read_bytes() == (data / "dict.target.txt").read_bytes()
    flags: dict[str, Any] = {
        "source-lang": "source",
        "target-lang": "target",
        "save-dir": folder,
        "seed": seed,
        "arch": "transformer",
        "dropout": model.dropout,
        "share-all-embeddings": joint,
        "share-decoder-input-output-embed": True,
        "criterion": "label_smoothed_cross_entropy",
        "label-smoothing": training.label_smoothing,
        "optimizer": "adam",
        "adam-betas": "(0.9, 0.98)",
        "weight-decay": training.weight_decay,
        "clip-norm": training.clip_norm,
        "lr-scheduler": "inverse_sqrt",
        "lr": training.learning_rate,
        "warmup-updates": training.warmup,
        "warmup-init-lr": 0,
        "max-update": training.steps,
        "max-tokens": training.batch_tokens,
        "cpu": not cuda,
        # Unlike --fp16, this keeps float32 weights in the checkpoints.
        "amp": cuda,
        "distributed-world-size": workers,
        "distributed-backend": "nccl" if cuda else "gloo",
        "ddp-backend": "legacy_ddp",
    }
    for side in ("encoder", "decoder"):
        flags |= {
            f"{side}-layers": model.layers,
            f"{side}-embed-dim": model.width,
            f"{side}-ffn-embed-dim": model.feed_forward,
            f"{side}-attention-heads": model.heads,
            f"{side}-normalize-before": model.pre_norm,
        }
    words = [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items() if value is not False
    ]
    return convert_namespace_to_omegaconf(
        options.parse_args_and_arch(options.get_training_parser(), [str(data), *words])
    )


def build_trainer(config: DictConfig) -> RestartingTrainer:
    """The initial weights depend only on the seed, so all systems of a seed share them."""
    np.random.seed(config.common.seed)
    utils.set_torch_seed(config.common.seed)
    task = tasks.setup_task(config.task)
    criterion = LabelSmoothedCrossEntropyCriterion.build_criterion(config.criterion, task)
    return RestartingTrainer(config, task, task.build_model(config.model), criterion)
