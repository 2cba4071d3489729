# A starting point for 100k-1M pairs on one GPU. It has no corpus: extend it, and give `data`.
cleaning: {max_words: 175, max_ratio: 3, min_script_share: 0.3}
bpe: {merges: 10000}
model: {layers: 6, width: 512, feed_forward: 1024, heads: 4, dropout: 0.3, pre_norm: true}
training:
  steps: 60000
  tokens_per_step: 8192
  learning_rate: 7e-4
  warmup: 2/60
  validate_every: 1/60
  patience: 10
recovery: {shards: 4}
machine: {gpus: 1}
