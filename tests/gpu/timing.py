"""Transformer Base in sgcl and in `fairseq-train --fp16`, on the same corpus and with the same batch size."""

import gc
import io
import sys
import time
from contextlib import redirect_stdout, suppress
from itertools import pairwise
from statistics import mean, median
from unittest import mock

import torch
from fairseq.logging import metrics
from fairseq.trainer import Trainer

from sgcl.config.training import Model
from sgcl.nmt.training.fairseq_trainer import RestartingTrainer
from tests.gpu.bench import SMALL, after_each_update, write_corpus

TARGET = 2
_WMT_TOKENS = 300_000 * 128_000


class _Enough(BaseException):
    """fairseq would save a checkpoint on an ordinary exception."""


def speed(bench):
    """Target tokens a second. Missing the target is reported, and is no failure."""
    corpus, cuda, found = bench.folder / "large", bool(bench.device.gpus), {}
    model, steps, words, pairs = (Model(), 40, 16_000, 40_000) if cuda else (SMALL, 4, 50, 300)
    write_corpus(corpus, pairs, words, longest=54)
    has_room = cuda and torch.cuda.get_device_properties(0).total_memory > 30e9
    for batch in [4000, 16_000][: 1 + has_room] if cuda else [200]:
        per_step = 16_000 if cuda else 400
        settings = {"steps": 1000, "tokens_per_step": per_step, "batch_tokens": batch, "validate_every": 1000}
        theirs, _ = _rates(steps, cuda, Trainer, _fairseq_train, corpus, model, batch, per_step // batch, cuda)
        ours, padded = _rates(steps, cuda, RestartingTrainer, bench.train, f"timed-{batch}", model, settings, corpus)
        found[f"batch_tokens: {batch}"] = {
            "sgcl": round(ours),
            "fairseq-train": round(theirs),
            "ratio": round(ours / theirs, 2),
            f"reaches {TARGET}": ours / theirs >= TARGET,
        } | ({"GPU-hours for the updates of one WMT training": round(_WMT_TOKENS / padded / 3600)} if cuda else {})
    return found


def _rates(steps, cuda, kind, train, *arguments):
    """Of real target tokens and of tokens with padding, after the first quarter of the steps."""
    notes = []

    def note(trainer, samples, outcome):
        if cuda:
            torch.cuda.synchronize()
        padded = sum(max(one["target"].numel(), one["net_input"]["src_tokens"].numel()) for one in samples)
        notes.append((time.perf_counter(), sum(one["ntokens"] for one in samples), padded))
        if len(notes) == steps:
            raise _Enough

    metrics.reset()
    with suppress(_Enough), after_each_update(note, kind):
        train(*arguments)
    gc.collect()
    times, tokens, padded = zip(*notes[steps // 4 :], strict=True)
    seconds = median(later - earlier for earlier, later in pairwise(times))
    return mean(tokens) / seconds, mean(padded) / seconds


def _fairseq_train(corpus, model, batch_tokens, batches, cuda):
    words = [corpus / "binarized", "--source-lang=source", "--target-lang=target", f"--save-dir={corpus / 'unused'}"]
    words += ["--arch=transformer", "--share-all-embeddings", f"--dropout={model.dropout}"]
    for side in ("encoder", "decoder"):
        words += [f"--{side}-layers={model.layers}", f"--{side}-embed-dim={model.width}"]
        words += [f"--{side}-ffn-embed-dim={model.feed_forward}", f"--{side}-attention-heads={model.heads}"]
    words += ["--criterion=label_smoothed_cross_entropy", "--label-smoothing=0.1", "--optimizer=adam", "--lr=5e-4"]
    words += ["--adam-betas=(0.9, 0.98)", "--lr-scheduler=inverse_sqrt", "--warmup-updates=50"]
    words += [f"--max-tokens={batch_tokens}", f"--update-freq={batches}", "--distributed-world-size=1"]
    words += [
        "--disable-validation",
        "--valid-subset=train",
        "--no-save",
        "--log-format=none",
        "--fp16" if cuda else "--cpu",
    ]
    # As in a process of its own, which sgcl has not prepared.
    torch.backends.cuda.enable_cudnn_sdp(True)
    with mock.patch.object(sys, "argv", ["fairseq-train", *map(str, words)]), redirect_stdout(io.StringIO()):
        from fairseq_cli.train import cli_main

        cli_main()
