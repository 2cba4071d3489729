# A starting point for some tens of thousands of pairs on two CPU cores. It has no corpus: extend it, and give `data`.
text: {reversible: true}
bpe: {merges: 4000}
model: {layers: 2, width: 128, feed_forward: 256, heads: 4, dropout: 0, pre_norm: true}
training:
  steps: 1750
  tokens_per_step: 2000
  learning_rate: 3e-3
  warmup: 200/1750
  # Often, so that the five best checkpoints lie close together.
  validate_every: 50/1750
curriculum:
  dynamic: {sample: 1000}
mert: {candidates: 12, rounds: 4}
