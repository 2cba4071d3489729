# Does a curriculum still help on top of the tuned recipe? Each system gets its own best rate, and five seeds there.
extends: multi30k-tuned
name: multi30k-tuned-curricula
systems: [vanilla, fixed, dynamic, restarts-only, random-order]
seeds: [1, 2, 3, 4, 5]
training: {steps: 700, validate_every: 25%}
sweep:
  training.learning_rate: [7e-3, 1.4e-2, 2.8e-2]
