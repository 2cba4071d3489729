# Goes on from a pretrained model. It has neither model nor corpus: extend it, and give `model.start_from` and `data`.
# The rate suits OPUS-MT, M2M-100 and NLLB by common practice. A small model needs more.
systems: [vanilla]
model: {dropout: 0.1}
training:
  steps: 1000
  tokens_per_step: 4096
  # Each token has a score for every entry of a vocabulary that may have 256,000.
  batch_tokens: 1024
  learning_rate: 5e-5
  decay: linear
  warmup: 5%
  clip_norm: 1
  # A small corpus is soon learnt by heart, so the best weights may come early.
  validate_every: 10%
  keep_best: 1
recovery: {guide: pretrained}
curriculum:
  dynamic: {sample: 1000}
