# The corpus of tatoeba-zh-en.yaml with the recipe of starter-cpu, and four fifths of its steps, since Muon's cost more.
extends: starter-cpu
systems: [vanilla]
data:
  source: zh
  target: en
  train:
    file: ../../../shared/data/tatoeba/cmn.txt
    columns: {source: 2, target: 1}
  hold_out: {valid: 500, test: 1000}
bpe: {merges: 3000, vocabulary: separate}
training: {steps: 960}
