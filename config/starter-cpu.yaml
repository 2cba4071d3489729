# A starting point for some tens of thousands of pairs on two CPU cores. It has no corpus: extend it, and give `data`.
# The recipe was tuned in eight trials on the validation set of Multi30k English to German, for five passes over it.
# For many more passes, try `model.dropout: 0.1`. Validation BLEU nearly always rises while the rate falls, so only a
# sweep of `training.steps` shows whether more steps would pay.
bpe: {merges: 4000}
model: {layers: 2, width: 128, feed_forward: 256, heads: 4, dropout: 0, pre_norm: true}
training:
  steps: 1400
  tokens_per_step: 2000
  # A batch holds pairs of one length, so two batches give each step two lengths.
  batch_tokens: 1000
  optimizer: muon
  learning_rate: 1.4e-2
  decay: linear
  warmup: 10%
  weight_decay: 0.3
  # The rate falls to zero, so the last weights are the best or close to it.
  validate_every: 10%
  keep_best: 1
curriculum:
  dynamic: {sample: 1000}
mert: {distillation_beam: 2}
