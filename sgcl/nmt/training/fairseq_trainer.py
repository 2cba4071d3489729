"""fairseq's Transformer and `Trainer`, set up as `fairseq-train` would."""

from collections.abc import Callable
from functools import cached_property
from pathlib import Path
from typing import Any
from unittest.mock import patch

import numpy as np
import torch
from fairseq import checkpoint_utils, options, tasks, utils
from fairseq.dataclass.utils import convert_namespace_to_omegaconf
from fairseq.trainer import Trainer
from omegaconf import DictConfig

from sgcl.config.training import Model, Training
from sgcl.curriculum.linear_decay import LinearDecay
from sgcl.nmt.checkpoint_loading import load_checkpoint
from sgcl.nmt.fast.adam import FusedAdam
from sgcl.nmt.fast.loss import LabelSmoothedCrossEntropyCriterion
from sgcl.nmt.pretrained.start import StartedModel, begin_from_start
from sgcl.nmt.training.initialization import initialize_locally
from sgcl.nmt.training.linear_decay import LinearDecaySchedule
from sgcl.nmt.training.mixed_precision import AMPOptimizer
from sgcl.nmt.training.muon import FairseqMuon, mark_matrices
from sgcl.nmt.training.ngram_muon import NgramMuon, begin_alike
from sgcl.nmt.training.update import Update


class RestartingTrainer(Trainer):
    """Warms the learning rate up again from the latest restart. The optimizer's moments are kept."""

    first_step_of_warmup = 1
    muon_precision = torch.float32

    def _build_optimizer(self) -> None:
        super()._build_optimizer()
        inner: Any = getattr(self.optimizer, "fp32_optimizer", self.optimizer)
        if isinstance(inner, FairseqMuon):
            if self.cfg.model.shares_ngrams:
                inner.optimizer = NgramMuon(list(inner.params), self.get_model(), **inner.optimizer_config)
            inner.optimizer.precision = self.muon_precision
        else:
            inner.optimizer = FusedAdam(list(inner.params), **inner.optimizer_config)
        if self.cfg.common.amp:
            self._optimizer = AMPOptimizer(self.cfg, list(inner.params), inner)
        self.lr_step_update()

    def load_checkpoint(self, filename: str) -> dict[str, Any]:
        """Each worker reads the file itself, as weights only. fairseq offers no way to hand it a loaded state."""
        self.cfg.checkpoint.load_checkpoint_on_all_dp_ranks = True
        with patch.object(checkpoint_utils, "load_checkpoint_to_cpu", lambda *_, **__: load_checkpoint(Path(filename))):
            return super().load_checkpoint(filename)

    def lr_step_update(self) -> float:
        if isinstance(self.lr_scheduler, LinearDecaySchedule):
            self.lr_scheduler.first_step_of_warmup = self.first_step_of_warmup
            return self.lr_scheduler.step_update(self.get_num_updates())
        coming_step = self.get_num_updates() + 1
        return self.lr_scheduler.step_update(max(1, coming_step - self.first_step_of_warmup + 1))

    def warm_up_from(self, first_step: int) -> None:
        self.first_step_of_warmup = first_step
        self.lr_step_update()

    def follow(self, curve: LinearDecay, hold: float) -> None:
        self.lr_scheduler.curve, self.lr_scheduler.hold = curve, hold
        self.lr_step_update()

    def train_step(self, samples: list[dict[str, Any]], meanwhile: Callable[[], None] = lambda: None) -> float:
        """One update on this worker's batches, if it has any. Returns the loss, in bits per token.

        `meanwhile` is work for the host, while a GPU computes the gradients.
        """
        loss = self._update(samples, self.get_num_updates(), meanwhile)
        self.set_num_updates(self.get_num_updates() + 1)
        return loss

    @cached_property
    def _update(self) -> Update:
        return Update(self)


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
        "optimizer": "adam" if training.optimizer == "adam" else "muon",
        "adam-betas": "(0.9, 0.98)",
        "weight-decay": training.weight_decay,
        "clip-norm": training.clip_norm,
        "lr-scheduler": "linear" if training.decay == "linear" else "inverse_sqrt",
        "lr": training.learning_rate,
        "warmup-updates": training.warmup,
        "max-update": training.steps,
        "max-tokens": training.batch_tokens,
        "cpu": not cuda,
        # Unlike --fp16, this keeps float32 weights in the checkpoints.
        "amp": cuda,
        "distributed-world-size": workers,
        "distributed-backend": "nccl" if cuda else "gloo",
        "ddp-backend": "legacy_ddp",
    }
    if training.decay == "inverse-sqrt":
        flags["warmup-init-lr"] = 0
    for side, layers in {"encoder": model.layers, "decoder": model.decoder_layers or model.layers}.items():
        flags |= {
            f"{side}-layers": layers,
            f"{side}-embed-dim": model.width,
            f"{side}-ffn-embed-dim": model.feed_forward,
            f"{side}-attention-heads": model.heads,
            f"{side}-normalize-before": model.pre_norm,
        }
    words = [
        f"--{name}" if value is True else f"--{name}={value}" for name, value in flags.items() if value is not False
    ]
    config = convert_namespace_to_omegaconf(
        options.parse_args_and_arch(options.get_training_parser(), [str(data), *words])
    )
    # What fairseq has no option for travels with the model's settings, to every worker.
    vars(config.model).update(initialization=model.initialization, shares_ngrams=training.optimizer == "muon-ngrams")
    if isinstance(model, StartedModel):
        vars(config.model).update(model.options(training))
    return config


def build_trainer(config: DictConfig, precision: str = "float32") -> RestartingTrainer:
    """The initial weights depend only on the seed, so all systems of a seed share them."""
    np.random.seed(config.common.seed)
    utils.set_torch_seed(config.common.seed)
    task = tasks.setup_task(config.task)
    criterion = LabelSmoothedCrossEntropyCriterion.build_criterion(config.criterion, task)
    criterion.precision = getattr(torch, precision)
    model = task.build_model(config.model)
    if config.model.initialization == "local":
        initialize_locally(model)
    if config.model.shares_ngrams:
        begin_alike(model)
    begin_from_start(model)
    trainer = RestartingTrainer(config, task, model, criterion)
    # With several workers, fairseq moves the model to the GPU only when this is first read.
    _ = trainer.model
    mark_matrices(trainer.get_model())
    # Where a processor lacks the instructions, bfloat16 is emulated and far slower.
    if precision == "bfloat16" or (trainer.cuda and torch.cuda.is_bf16_supported(including_emulation=False)):
        trainer.muon_precision = torch.bfloat16
    return trainer
