"""Prints, as JSON, what the branches for GPUs do: on the `meta` device, and on the CPU where values matter."""

import errno
import json
import multiprocessing
import os
import signal
import time
from contextlib import contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import torch
from fairseq import utils
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from torch.utils._python_dispatch import TorchDispatchMode
from torch.utils._pytree import tree_leaves

from benchmarks.gpu_operators import counted_as_on_gpu, counts_of_training
from sgcl.config.decoding import Decoding
from sgcl.config.machine import Machine
from sgcl.config.training import Training
from sgcl.errors import UserError
from sgcl.nmt.decoding.ct2_trial import _translate
from sgcl.nmt.devices import Device
from sgcl.nmt.fast import loss
from sgcl.nmt.fast.search import ensemble_search, greedy_search
from sgcl.nmt.fast.transformer import StepwiseDecoder
from sgcl.nmt.training import checkpoints, loop
from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.nmt.training.update import DivergenceError
from sgcl.nmt.training.workers import map_across_ranks, run_on_workers
from sgcl.results.records import Job
from sgcl.runtime.atomic import read_json
from sgcl.runtime.logs import run_logged
from sgcl.steps import job as job_step
from tests.gpu.bench import AUTO, SMALL, Bench, after_each_update, as_in_auto

bench = Bench(Path.cwd(), gpus=0)
pairs = TrainingPairs(bench.corpus / "binarized")
# Forked workers need not import anything.
multiprocessing.get_context = lambda _, fork=multiprocessing.get_context("fork"): fork  # noqa: B008


def scaled_config(optimizer="adam", workers=1):
    settings = Training(warmup=1, optimizer=optimizer, clip_norm=0.1).with_shares_in_steps()
    config = fairseq_config(bench.corpus / "binarized", Path(), SMALL, settings, 1, workers, cuda=False)
    config.common.amp = True
    return config


def padded_or_packed(count, packs):
    batch = np.arange(count)
    return packed_sample(pairs, batch, None, 0, np.random.default_rng(1)) if packs else pairs.sample(batch)


def flat(tensors):
    return torch.cat([tensor.detach().flatten() for tensor in tensors])


def error(ours, theirs):
    return float((ours - theirs).norm() / theirs.norm())


class MixedDevices(TorchDispatchMode):
    """A GPU takes numbers from the CPU, but no other tensors. `meta` itself refuses whatever would wait for a GPU."""

    def __init__(self):
        super().__init__()
        self.faults = set()

    def __torch_dispatch__(self, operation, types, arguments=(), options=None):
        tensors = [one for one in tree_leaves([arguments, options]) if isinstance(one, torch.Tensor)]
        if any(one.is_meta for one in tensors) and any(one.is_cpu and one.dim() for one in tensors):
            self.faults.add(str(operation))
        return operation(*arguments, **options or {})


def faults_on_meta(optimizer, precision="bfloat16", planted=False):
    trainer = build_trainer(scaled_config(optimizer), precision)
    model = trainer.get_model()
    for parameter in model.parameters():
        on_meta = torch.nn.Parameter(parameter.to("meta"))
        vars(on_meta).update(vars(parameter))
        torch.utils.swap_tensors(parameter, on_meta)
    model.to("meta")
    sample = utils.apply_to_sample(lambda one: one.to("meta"), padded_or_packed(40, optimizer == "muon-ngrams"))
    inner = trainer.optimizer.optimizer
    sample |= {"weights": torch.ones(40)} if planted else {}
    with mock.patch.object(torch.Tensor, "is_cuda", property(lambda one: one.is_meta)), MixedDevices() as mode:
        try:
            trainer.criterion(model.train(), sample)[0].backward()
        except RuntimeError:
            if not mode.faults:
                raise
            return sorted(mode.faults)
        # The n-grams are updated at the fourth step.
        for _ in range(4):
            inner.step()
        with torch.no_grad():
            decoder = StepwiseDecoder(model.eval(), sample["target"])
            decoder.next_scores(sample["target"][:, :1])
            decoder.keep(torch.arange(1, device="meta"))
            decoder.next_scores(sample["target"][:1, :2])
    return sorted(mode.faults)


def errors_of_gpu_loss(packs):
    trainer = build_trainer(scaled_config())
    model, sample = trainer.get_model().eval(), pairs.sample(np.arange(50))
    theirs, _, their_log = LabelSmoothedCrossEntropyCriterion(trainer.task, False, 0.1)(model, sample)
    with (
        mock.patch.object(torch.Tensor, "is_cuda", True),
        mock.patch.object(loss, "losses_on_gpu", wraps=loss.losses_on_gpu) as branch,
    ):
        ours, _, our_log = trainer.criterion(model, padded_or_packed(50, packs))
    assert branch.called
    their_gradient = flat(torch.autograd.grad(theirs, model.parameters()))
    our_gradient = flat(torch.autograd.grad(ours, model.parameters()))
    return [error(ours, theirs), error(our_log["nll_loss"], their_log["nll_loss"]), error(our_gradient, their_gradient)]


def searches():
    """Whether each finds on a GPU what it does on the CPU, and its syncs for each token."""
    model, found = build_trainer(scaled_config()).get_model().eval(), []
    sources = [pairs.source.subwords(pair).split() * 4 for pair in range(8)]
    for search in (greedy_search(model), ensemble_search([model], 3, Decoding(no_repeat=2, letter_bias=0.1))):
        expected, next_scores = search(sources), StepwiseDecoder.next_scores
        with (
            mock.patch.object(StepwiseDecoder, "next_scores", autospec=True, side_effect=next_scores) as steps,
            counted_as_on_gpu() as counts,
        ):
            same = search(sources) == expected
        # Each source is sent once.
        found.append({"same": same, "steps": steps.call_count, "syncs": counts["syncs"] - len(sources)})
    return found


def train_with_overflow(config, at):
    """Each worker's loss scale and weights after three steps."""
    trainer, calls = build_trainer(config, "float16"), iter(range(1, 99))
    rank = trainer.data_parallel_rank
    # Wrapping it is what moves it to a GPU.
    assert trainer._wrapped_model
    next(trainer.model.parameters()).register_hook(lambda grad: grad * np.inf if rank and next(calls) == at else grad)
    for step in range(3):
        trainer.train_step([pairs.sample(np.arange(20) + 20 * (2 * step + rank))])
    own = trainer.optimizer.scale, trainer.get_num_updates(), flat(trainer.model.parameters())
    return map_across_ranks(lambda _: [own], range(2))


def overflow():
    def both(config):
        return train_with_overflow(config, at=2), train_with_overflow(config, at=None)

    (first, second), (calm, _) = run_on_workers(both, scaled_config(workers=2), bench.device)
    return {
        "scales": [calm[0], first[0], second[0]],
        "steps": [first[1], second[1]],
        "errors": [error(first[2], second[2]), error(first[2], calm[2])],
    }


def diverges_without_scaling():
    trainer = build_trainer(scaled_config(), "bfloat16")
    before = flat(trainer.model.parameters())
    next(trainer.model.parameters()).register_hook(lambda grad: grad * np.inf)
    try:
        trainer.train_step([pairs.sample(np.arange(20))])
    except DivergenceError:
        return before.equal(flat(trainer.model.parameters()))
    return False


@contextmanager
def as_if_on_gpu(major):
    """The loop takes its decisions for a GPU of this generation, and fairseq computes on the CPU."""

    def config_for_cpu(*arguments):
        (config := fairseq_config(*arguments[:-1], cuda=False)).common.amp = True
        return config

    with (
        mock.patch.object(bench, "device", Device(gpus=1, threads=1)),
        mock.patch.object(Device, "prepare_torch"),
        mock.patch.object(torch.cuda, "get_device_capability", return_value=(major, 0)),
        mock.patch.object(loop, "fairseq_config", config_for_cpu),
    ):
        yield


def precisions(first, later):
    """The record of a training that is stopped on one GPU and goes on on another, and which steps used float16."""
    settings, scaled = {"steps": 3, "tokens_per_step": 50, "warmup": 1, "validate_every": 1}, []

    def note(trainer, *_):
        scaled.append(trainer.criterion.precision == torch.float16)
        if len(scaled) == 2:
            raise KeyboardInterrupt

    with (
        after_each_update(note),
        mock.patch("sgcl.nmt.training.validators.TranslationValidator.validate", lambda *_: {"bleu": 1}),
    ):
        for major in (first, later):
            with as_if_on_gpu(major), suppress(KeyboardInterrupt):
                model = bench.train(f"from-{first}-to-{later}", SMALL, settings)
    return [read_json(model / "training.json")["precision"], scaled]


def auto_after_a_stop(major):
    """The losses of steps 1 to 6, and of 4 to 6 once more. The n-grams are updated at step 4."""
    settings, losses = AUTO | {"steps": 6, "tokens_per_step": 100, "warmup": 1, "validate_every": 3}, []

    def note(trainer, samples, loss):
        assert "packed" in samples[0] and trainer.criterion.precision == (torch.bfloat16, torch.float16)[major < 8]
        losses.append(loss)
        if len(losses) == 6:
            raise KeyboardInterrupt

    with (
        after_each_update(note),
        mock.patch("sgcl.nmt.training.validators.TranslationValidator.validate", lambda *_: {"bleu": 1}),
    ):
        for _ in range(2):
            with as_if_on_gpu(major), suppress(KeyboardInterrupt), counted_as_on_gpu():
                bench.train(f"auto-{major}", as_in_auto(SMALL), settings)
    return losses


def refusal_of_a_gpu_that_only_counts():
    with mock.patch.object(torch.cuda, "device_count", return_value=1):
        try:
            Device(gpus=1, threads=1).prepare_torch()
        except UserError as refusal:
            return str(refusal)


def refusal_before_a_training():
    """As on a GPU that torch can use, and CTranslate2 cannot."""
    job = Job(name="train", step="training.train", outputs={"weights": "w"}, gpus=1, engines_to_try=["ctranslate2"])
    with mock.patch.object(Device, "prepare_torch"):
        try:
            job_step.run(job.model_copy(update={"machine": Machine(cache="cache"), "forced": True}), 1)
        except UserError as refusal:
            return str(refusal)


def log_after_death_of_worker(how, waiting):
    """The step's exit status and log."""

    def work(config):
        if not config.distributed_training.distributed_rank:
            # Gloo would notice. NCCL sleeps.
            return torch.distributed.barrier() if waiting == "gloo" else time.sleep(600)
        if how == "killed":
            os.kill(os.getpid(), signal.SIGKILL)
        raise UserError("training ran out of memory")

    log = Path(f"{how}-{waiting}.log")
    if not (child := os.fork()):
        with mock.patch("sgcl.nmt.training.workers._GRACE_SECONDS", 60 if waiting == "gloo" else 0):
            try:
                run_logged(log, lambda: run_on_workers(work, scaled_config(workers=2), bench.device))
            except SystemExit as leaving:
                os._exit(leaving.code)
        os._exit(0)
    return [os.waitstatus_to_exitcode(os.waitpid(child, 0)[1]), log.read_text()]


def saves_after_a_stale_handle():
    save, faults = torch.save, [OSError(errno.ESTALE, "Stale file handle")]

    def failing_save(checkpoint, file):
        if faults:
            raise RuntimeError("unexpected position") from faults.pop()
        save(checkpoint, file)

    with mock.patch("torch.save", failing_save), mock.patch("time.sleep"):
        checkpoints.save_weights(build_trainer(scaled_config()), Path("weights.pt"))
    return not faults and "model" in torch.load("weights.pt", weights_only=False)


answers = {
    "deaths": [
        log_after_death_of_worker(*case) for case in [("killed", "gloo"), ("killed", "nccl"), ("error", "nccl")]
    ],
    "overflow": overflow(),
    "meta": [
        faults_on_meta("adam"),
        faults_on_meta("muon"),
        *(faults_on_meta("muon-ngrams", kind) for kind in ("bfloat16", "float16")),
    ],
    "planted": faults_on_meta("adam", planted=True),
    "loss": [*errors_of_gpu_loss(packs=False), *errors_of_gpu_loss(packs=True)],
    "counts": [
        counts_of_training(bench.corpus / "binarized", "adam", "float16", batches=2, shape=SMALL),
        counts_of_training(bench.corpus / "binarized", "muon-ngrams", "bfloat16", shape=SMALL),
    ],
    "searches": searches(),
    "auto": [auto_after_a_stop(8), auto_after_a_stop(7)],
    "diverges": diverges_without_scaling(),
    "precisions": [precisions(8, 8), precisions(7, 8), precisions(8, 7)],
    "refusal": refusal_of_a_gpu_that_only_counts(),
    "engine": refusal_before_a_training(),
    "saves": saves_after_a_stale_handle(),
}
_translate("ctranslate2", gpus=0)
print(json.dumps(answers))
