"""Each check returns what it measured, or raises."""

import gc
import logging
import warnings
from contextlib import contextmanager, suppress
from itertools import product
from unittest import mock

import numpy as np
import torch
from fairseq.criterions.label_smoothed_cross_entropy import LabelSmoothedCrossEntropyCriterion
from fairseq.utils import move_to_cuda

from sgcl.config.training import Training
from sgcl.errors import UserError
from sgcl.nmt.decoding import ct2_engine
from sgcl.nmt.decoding.ct2_trial import require_ctranslate2
from sgcl.nmt.decoding.fairseq_engine import load_models, plain_greedy_search
from sgcl.nmt.decoding.searching import translate
from sgcl.nmt.fast.search import ensemble_search
from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
from sgcl.nmt.training.packing import packed_sample
from sgcl.nmt.training.training_pairs import TrainingPairs
from sgcl.runtime.atomic import read_json
from sgcl.runtime.tables import read_table
from tests.gpu.bench import AUTO, SMALL, after_each_update, as_in_auto


def _padded_and_packed(data):
    pairs, batch = TrainingPairs(data), np.arange(100)
    return {"padded": pairs.sample(batch), "packed": packed_sample(pairs, batch, None, 0, np.random.default_rng(1))}


def loss_and_gradients(bench):
    """Of padded and of packed rows, against fairseq's own forward pass and criterion in float32."""
    bench.device.prepare_torch()
    data, cuda = bench.corpus / "binarized", bool(bench.device.gpus)
    trainer = build_trainer(fairseq_config(data, bench.folder, SMALL, Training(warmup=1), 1, 1, cuda))
    model, samples = trainer.get_model().eval(), _padded_and_packed(data)
    assert next(model.parameters()).is_cuda == cuda

    def loss_and_gradient(criterion, sample):
        loss = criterion(model, move_to_cuda(sample) if cuda else sample)[0]
        return loss.detach(), torch.cat([one.flatten() for one in torch.autograd.grad(loss, model.parameters())])

    theirs, errors = (
        loss_and_gradient(LabelSmoothedCrossEntropyCriterion(trainer.task, False, 0.1), samples["padded"]),
        {},
    )
    allowed = {"float32": 1e-4, "bfloat16": 0.1} | ({"float16": 0.02} if cuda else {})
    if cuda and torch.cuda.get_device_capability()[0] < 8:
        del allowed["bfloat16"]
    for precision, (rows, sample) in product(allowed, samples.items()):
        trainer.criterion.precision, name = getattr(torch, precision), f"{rows} in {precision}"
        ours = loss_and_gradient(trainer.criterion, sample)
        errors[name] = [float((one - other).norm() / other.norm()) for one, other in zip(ours, theirs, strict=True)]
        assert max(errors[name]) < allowed[precision], errors
    return errors


def resumption(bench):
    """A GPU adds in no fixed order, so the steps after the checkpoint agree closely, but not to the bit."""
    settings, found = {"steps": 20, "tokens_per_step": 400, "batch_tokens": 200, "validate_every": 10}, {}
    recipes = {"Adam": (SMALL, settings), "auto": (as_in_auto(SMALL), settings | AUTO)}
    for (name, recipe), bfloat16 in product(recipes.items(), (True, False) if bench.device.gpus else (False,)):
        steps = []

        def note(trainer, samples, loss, steps=steps):
            steps.append((trainer.get_num_updates(), [one["id"].tolist() for one in samples], loss))
            if len(steps) == 15:
                raise KeyboardInterrupt

        with after_each_update(note):
            with suppress(KeyboardInterrupt):
                bench.train(f"resumed-{name}-{bfloat16}", *recipe, bfloat16=bfloat16)
            model = bench.train(f"resumed-{name}-{bfloat16}", *recipe, bfloat16=bfloat16)
        lost, repeated = steps[10:15], steps[15:20]
        assert len(steps) == 25 and [step[:2] for step in lost] == [step[:2] for step in repeated]
        difference = max(abs(one[2] - other[2]) for one, other in zip(lost, repeated, strict=True))
        assert difference < 0.01, (lost, repeated)
        found[f"{name} in {read_json(model / 'training.json')['precision']}"] = {"difference in loss": difference}
    return found


def recipe_of_auto(bench):
    bleu = float(read_table(bench.trained_model / "validations.tsv")[-1]["bleu"])
    assert bleu > 70, bleu
    return {"BLEU": bleu, "precision": read_json(bench.trained_model / "training.json")["precision"]}


def decoders(bench):
    """The share of sentences that each translates as fairseq's own greedy search does."""
    checkpoint, device, sources = (
        bench.trained_model / "weights/best-1.pt",
        bench.device,
        [p.source for p in bench.valid],
    )
    if device.gpus:
        require_ctranslate2("ctranslate2", device.gpus)
    ct2_engine.convert(checkpoint, converted := bench.folder / "ctranslate2")
    theirs = translate(plain_greedy_search(checkpoint, device), sources, 1000)
    found = {
        "greedy": translate(ensemble_search(load_models([checkpoint], device), 1), sources, 1000),
        "beam of an ensemble": translate(ensemble_search(load_models([checkpoint] * 2, device), 4), sources, 1000),
        "ctranslate2": translate(ct2_engine.beam_search(converted, device, 1), sources, 1000),
        "ctranslate2-int8": translate(ct2_engine.beam_search(converted, device, 1, "int8"), sources, 1000),
        "ctranslate2-float16": translate(ct2_engine.beam_search(converted, device, 1, "float16"), sources, 1000),
    }
    if device.gpus:
        found["float16"] = translate(ensemble_search([load_models([checkpoint], device)[0].half()], 1), sources, 1000)
    shares = {
        name: float(np.mean([ours[0] == one[0] for ours, one in zip(translations, theirs, strict=True)]))
        for name, translations in found.items()
    }
    assert min(shares["greedy"], shares["ctranslate2"]) >= 0.95 and min(shares.values()) >= 0.8, shares
    return shares


@contextmanager
def _with_spare_memory(megabytes):
    gc.collect()
    torch.cuda.empty_cache()
    allowed = torch.cuda.memory_reserved() + megabytes * 2**20
    torch.cuda.set_per_process_memory_fraction(allowed / torch.cuda.get_device_properties(0).total_memory)
    try:
        yield
    finally:
        torch.cuda.set_per_process_memory_fraction(1.0)


def out_of_memory(bench):
    """A training must name the setting to lower, and a decoding must go on with smaller batches."""
    search = plain_greedy_search(bench.trained_model / "weights/best-1.pt", bench.device)
    sources = [pair.source for pair in bench.valid]
    expected, message = translate(search, sources, 1000), "the training did not run out of memory"
    log = logging.getLogger("sgcl.nmt.decoding.searching")
    with _with_spare_memory(100), mock.patch.object(log, "info") as halving:
        found = translate(search, sources * 1000, 10**6)
    same = float(np.mean([ours == one for ours, one in zip(found, expected * 1000, strict=True)]))
    assert halving.call_count and same >= 0.95, (halving.call_count, same)
    wide, settings = SMALL.model_copy(update={"feed_forward": 32768}), {"tokens_per_step": 16000, "batch_tokens": 16000}
    try:
        with _with_spare_memory(300):
            bench.train("too-large", wide, settings | {"steps": 2})
    except UserError as error:
        message = str(error)
    assert "Lower `training.batch_tokens`" in message, message
    return {"halvings": halving.call_count, "same translations": same}


def syncs(bench):
    """How often a step waits for the GPU, by PyTorch's own count."""
    bench.device.prepare_torch()
    data, found = bench.corpus / "binarized", {}
    for (rows, sample), optimizer in zip(_padded_and_packed(data).items(), ("adam", "muon-ngrams"), strict=True):
        config = fairseq_config(data, bench.folder, SMALL, Training(optimizer=optimizer, warmup=1000), 1, 1, cuda=True)
        trainer = build_trainer(config, "float16")
        trainer.train_step([sample])
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            torch.cuda.set_sync_debug_mode("warn")
            try:
                for _ in range(4):
                    trainer.train_step([sample])
            finally:
                torch.cuda.set_sync_debug_mode("default")
        found[rows] = sum("called a synchronizing" in str(warning.message) for warning in caught) / 4
    assert set(found.values()) == {1}, found
    return found


ON_ANY_DEVICE = [loss_and_gradients, resumption, recipe_of_auto, decoders]
ON_A_GPU = [syncs, out_of_memory]
