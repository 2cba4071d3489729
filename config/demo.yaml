# The whole chain in a few minutes on two cores, on a synthetic language pair with 5% of its pairs misaligned.
name: demo
data:
  source: synsrc
  target: syntgt
  synthetic: {train: 6000, valid: 120, test: 200, misaligned: 0.05}
bpe: {merges: 600}
model: {layers: 2, width: 64, feed_forward: 128, heads: 4, dropout: 0, pre_norm: true}
training:
  steps: 500
  tokens_per_step: 800
  learning_rate: 6e-3
  warmup: 8%
  validate_every: 6%
curriculum:
  dynamic: {sample: 100}
