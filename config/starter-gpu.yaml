# A starting point for 100k-1M pairs on one GPU. It has no corpus: extend it, and give `data`.
# The recipe is untried, and derived from that of starter-cpu. The rate is lower for the wider model and the longer
# training, and the weight decay keeps the product of rate, weight decay and steps at about 6.
# Sweep the rates [1e-3, 2e-3, 4e-3] before a long run.
cleaning: {max_words: 175, max_ratio: 3, min_script_share: 0.3}
bpe: {merges: 10000}
model: {layers: 6, width: 512, feed_forward: 1024, heads: 4, dropout: 0.3, pre_norm: true}
training:
  steps: 30000
  tokens_per_step: 8192
  optimizer: muon
  learning_rate: 2e-3
  decay: linear
  warmup: 1/30
  weight_decay: 0.1
  validate_every: 1/30
  keep_best: 1
  patience: 10
recovery: {shards: 4}
machine: {gpus: 1}
