# Chinese to English on Tatoeba's sentences (CC-BY 2.0 FR), in the table that ManyThings offers as cmn.txt.
# Its columns are English, unsegmented Chinese and attribution. Point `file` at your copy.
extends: multi30k-cpu
data:
  source: zh
  target: en
  train:
    file: ../../../shared/data/tatoeba/cmn.txt
    columns: {source: 2, target: 1}
  hold_out: {valid: 500, test: 1000}
bpe: {merges: 3000, vocabulary: separate}
model: {dropout: 0.1}
training: {steps: 1200}
