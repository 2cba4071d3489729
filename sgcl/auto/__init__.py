"""The preset `auto`: the vocabulary, the model and its training, chosen for a corpus and `training.minutes`."""
