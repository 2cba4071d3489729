"""Saves a tiny model in the forms that fairseq has written, with and without traps, and prints what loading does."""

import json
import os
from argparse import Namespace
from pathlib import Path

import numpy as np
import torch
from fairseq import models
from fairseq.data import Dictionary
from fairseq.logging.meters import AverageMeter
from omegaconf import OmegaConf

from sgcl.errors import UserError
from sgcl.nmt.checkpoint_loading import load_checkpoint, load_model

CALL = "__import__('os').mkdir('ran')"


class Trap:
    def __reduce__(self):
        return os.mkdir, ("ran",)


def checkpoint(arch, **options):
    args, words = Namespace(arch=arch, source_lang="en", target_lang="de", **options), Dictionary.load("dict.en.txt")
    weights = models.build_model(args, Namespace(source_dictionary=words, target_dictionary=words)).state_dict()
    args.task, args.data = "translation", "/elsewhere"
    return {"args": args, "model": weights, "optimizer_history": [{"lr_scheduler_state": {}}], "extra_state": {}}


def changed(saved, **options):
    return saved | {"args": Namespace(**vars(saved["args"]) | options)}


def outcome(saved, trusted=False, **how):
    torch.save(saved, "model.pt", **how)
    try:
        loaded = load_model(Path("model.pt").absolute(), trusted).state_dict()
        found = "loaded" if all(loaded[name].equal(one) for name, one in saved["model"].items() if one.ndim > 1) else ""
    except UserError as error:
        found = "refused" if "`trusted: true`" in str(error) else str(error)
    if Path("ran").exists():
        Path("ran").rmdir()
        return "ran"
    return found


for language in ("en", "de"):
    Path(f"dict.{language}.txt").write_text("a 1\nb 1\n")
Path("plugin").mkdir()
Path("plugin/__init__.py").write_text(CALL)
sides = ("encoder", "decoder")
small = {f"{side}_{key}": 8 for side in sides for key in ("embed_dim", "ffn_embed_dim")}
plain = checkpoint("transformer", encoder_layers=1, decoder_layers=1, **small)
layers = {f"{side}_layers": "[(8, 3)] * 2" for side in sides}
convolutional = checkpoint("fconv", max_source_positions=9, max_target_positions=9, **layers, **small)
sections = {"model": plain["args"], "task": {"_name": "translation"}}
nested = {side: {"embed_dim": 8, "ffn_embed_dim": 8, "layers": 1} for side in sides} | {"_name": "transformer"}
of_hydra = {"model": nested | {"dropout": "${oc.env:HOME}"}, "task": {"source_lang": "en", "target_lang": "de"}}
meters = {"extra_state": {"meter": AverageMeter(), "best": np.float64(1.5)}}
arrays = {"a": np.arange(6).reshape(2, 3).T, "b": (np.zeros(0, bool), np.float32(0.5))}
torch.save({"extra_state": arrays}, "arrays.pt")
found = {
    "arrays": repr(load_checkpoint(Path("arrays.pt"))["extra_state"]) == repr(arrays),
    "namespace": outcome(plain),
    "before zip": outcome(plain | meters, _use_new_zipfile_serialization=False),
    "omegaconf": outcome(plain | {"args": None, "cfg": OmegaConf.create(sections, flags={"allow_objects": True})}),
    "hydra": outcome(plain | {"args": None, "cfg": OmegaConf.create(of_hydra)}),
    "convolutional": outcome(convolutional),
    "user_dir": outcome(changed(plain, user_dir=str(Path("plugin").absolute()))),
    "eval": outcome(changed(plain, encoder_xformers_att_config=CALL, adaptive_softmax_cutoff=CALL)),
    "eval, trusted": outcome(changed(convolutional, decoder_attention=f"{CALL} or True"), trusted=True),
    "other architecture": outcome(changed(plain, arch="fconv_self_att")),
    "pickle": outcome(plain | {"more": Trap()}),
    "pickle before zip": outcome(plain | {"more": Trap()}, _use_new_zipfile_serialization=False),
    "pickle, trusted": outcome(plain | {"more": Trap()}, trusted=True),
}
print(json.dumps(found))
