"""Prints, as JSON, how packed rows, sampled words, the local start and shared n-grams compare with plain answers."""

import json
import sys
from pathlib import Path

import numpy as np
import torch

from sgcl.config.training import Model, Training
from sgcl.nmt.fast.loss import sampled_words, summed_scores
from sgcl.nmt.training.fairseq_trainer import build_trainer, fairseq_config
from sgcl.nmt.training.ngram_muon import ngrams_of
from sgcl.nmt.training.packing import mixed_batches, packed_sample
from sgcl.nmt.training.training_pairs import TrainingPairs

data, rng, answers = Path(sys.argv[1]), np.random.default_rng(0), {}
pairs = TrainingPairs(data)
everything, symbols = np.arange(len(pairs.source.sizes)), pairs.target.dictionary.symbols

sample = packed_sample(pairs, everything, None, 0.5, rng)
sources, previous = sample["packed"]["sources"], sample["packed"]["previous"]
answers["order"] = sample["id"].tolist()
answers["pairs"] = [[side.subwords(pair) for side in (pairs.source, pairs.target)] for pair in everything]
answers["joined"] = [
    {
        name: [symbols[token] for token in tokens[side["sentences"] == number]]
        for name, tokens, side in (
            ("source", sources["tokens"], sources),
            ("previous", previous["tokens"], previous),
            ("target", sample["target"], previous),
        )
    }
    | {"positions": previous["positions"][previous["sentences"] == number].tolist()}
    for number in range(1, int(sources["sentences"].max()) + 1)
]

sizes = tuple(rng.geometric(0.04, 5000) for _ in range(2))
batches = mixed_batches(np.arange(5000), sizes, 2000)
answers["batches"] = [batch.tolist() for batch in batches]
answers["batch_tokens"] = [int(np.maximum(*sizes)[batch].sum()) for batch in batches]

torch.manual_seed(0)
states, words, target = torch.randn(20, 8), 0.3 * torch.randn(5000, 8), torch.randint(5000, [20])
scores, estimates = states @ words.T, []
for _ in range(100):
    drawn = sampled_words(target, 5000, 400, rng)
    parts = states, words[drawn["numbers"]], drawn["target"], torch.ones(20)
    estimates.append([float(part) for part in summed_scores(*parts, bias=drawn["bias"])[:2]])
answers["sampled"] = {
    "estimates": np.mean(estimates, axis=0).tolist(),
    "exact": [float(scores.logsumexp(dim=1).sum()), float(scores[range(20), target].sum())],
    "words": len(drawn["numbers"].unique()),
    "of_a_small_vocabulary": sampled_words(target % 500, 500, 400, rng),
}

shape = Model(layers=1, width=128, feed_forward=32, heads=4, dropout=0, pre_norm=True, initialization="local")
training = Training(optimizer="muon-ngrams", warmup=1, learning_rate=0.01).with_shares_in_steps()
trainer = build_trainer(fairseq_config(data, Path(), shape, training, seed=1, workers=1, cuda=False))
encoder, tokens = trainer.get_model().encoder, torch.randint(4, len(symbols), [50, 20])
layer = encoder.layers[0]
inputs = layer.self_attn_layer_norm(encoder.forward_embedding(tokens)[0]).transpose(0, 1)
queries, keys = (part(inputs).view(20, 50, 4, 32) for part in (layer.self_attn.q_proj, layer.self_attn.k_proj))
weights = torch.einsum("qshd,kshd->hsqk", queries, keys)
answers["offsets_seen"] = [int(head[:, 10].mean(dim=0).argmax()) - 10 for head in weights[:2]]

# Only one subword has a gradient, so all that the others learn comes through its n-grams.
table, optimizer = encoder.embed_tokens.weight, trainer.optimizer.optimizer
before, learner = table.detach().clone(), max(range(len(symbols)), key=lambda number: len(symbols[number]))
for parameter in trainer.get_model().parameters():
    parameter.grad = torch.zeros_like(parameter)
table.grad[learner] = 1
for _ in range(8):
    optimizer.step()
answers["moves"] = [
    {"is_related": bool(ngrams_of(symbol) & ngrams_of(symbols[learner])), "move": float(move.mean())}
    for symbol, move in zip(symbols, table.detach() - before, strict=True)
]
answers["learner"] = learner
print(json.dumps(answers))
