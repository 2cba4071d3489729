# Trains the best model that the time allows. It has no corpus: extend it, and give `data`.
# sgcl chooses the vocabulary, the model and its training from the corpus, the minutes and the machine's speed.
# Any of these settings that you give wins. See docs/reference/presets.md.
systems: [vanilla]
training: {minutes: 5}
bpe: {model: sentencepiece}
evaluation: {tune_length: true}
curriculum:
  dynamic: {sample: 1000}
mert: {distillation_beam: 2}
