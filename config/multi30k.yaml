# Multi30k English to German with the small model of Wu et al. 2021, for one GPU. Scores ignore case, as theirs do.
extends: multi30k-cpu
name: multi30k
text: {reversible: false, lowercase: true, marks: false}
bpe: {merges: 10000}
model: {layers: 4, width: 128, feed_forward: 256, heads: 4, dropout: 0.3, pre_norm: false}
training:
  steps: 8000
  tokens_per_step: 8192
  learning_rate: 5e-3
  warmup: 2000/8000
  # About once an epoch. They average the last ten epochs; this averages the best ten.
  validate_every: 60/8000
  keep_best: 10
  patience: 10
curriculum:
  dynamic: {sample: 3000}
# As in the publication, the scores are those of the bare model.
evaluation: {checkpoints: average, bare: true, engine: fairseq, precision: float32}
machine: {gpus: 1}
