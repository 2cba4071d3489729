"""Prints, as JSON, what the decoding engines make of a trained model, beside fairseq's own answers."""

import json
import sys
from pathlib import Path
from unittest.mock import patch

import torch
from fairseq.sequence_generator import EnsembleModel, SequenceGenerator

from sgcl.nmt.decoding.fairseq_engine import beam_search, load_models, log_probabilities
from sgcl.nmt.decoding.searching import translate
from sgcl.nmt.devices import Device
from sgcl.nmt.fast.search import ensemble_search, greedy_search

weights, device = Path(sys.argv[1]), Device(gpus=0, threads=1)
sources = [row.split("\t")[1] for row in Path(sys.argv[2]).read_text().splitlines()[:60]]
[model] = load_models([weights / "average.pt"], device)
generator = SequenceGenerator([model], model.decoder.dictionary, beam_size=3, normalize_scores=False)
targets, searched = [], []
for source in sources:
    tokens = model.encoder.dictionary.encode_line(source, add_if_not_exist=False).long()[None]
    sample = {"net_input": {"src_tokens": tokens, "src_lengths": torch.tensor([tokens.numel()])}}
    best = generator.generate([model], sample)[0][0]
    targets.append(model.decoder.dictionary.string(best["tokens"]))
    searched.append(float(best["score"]))

best = [torch.load(path, weights_only=False)["model"] for path in sorted(weights.glob("best-*.pt"))]
average = torch.load(weights / "average.pt", weights_only=False)["model"]
# fairseq never sets this buffer, which only tells it the device.
average = {name: weights for name, weights in average.items() if not name.endswith("_float_tensor")}
errors = [(torch.stack([one[name] for one in best]).mean(0) - average[name]).abs().max() for name in average]
forced = log_probabilities(model, sources, targets).tolist()
answers = {"searched": searched, "forced": forced, "averaging_error": float(max(errors))}
answers["greedy"] = translate(greedy_search(model), sources, 500)
answers["beam_of_one"] = translate(beam_search(EnsembleModel([model]), beam=1), sources, 500)
models = load_models(sorted(weights.glob("best-*.pt"))[:3], device)
answers["ensemble"] = translate(ensemble_search(models, beam=3), sources, 500)
answers["plain_ensemble"] = translate(beam_search(EnsembleModel(models), beam=3), sources, 500)
with patch.object(torch.Tensor, "is_cuda", True), patch("fairseq.utils.move_to_cuda", lambda inputs: inputs):
    answers["half_ensemble"] = translate(ensemble_search([one.half() for one in models], beam=3), sources, 500)
print(json.dumps(answers))
