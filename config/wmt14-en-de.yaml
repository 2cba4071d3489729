# WMT14 English to German as in Zhou et al. 2021: 4.5M pairs, Transformer Base, four GPUs.
name: wmt14-en-de
systems: [vanilla, fixed, dynamic]   # add `mert` to tune their combination
# The paper gives no cleaning rules for this pair. These, and Moses' tokens, are those of fairseq's recipe.
text: {reversible: false, compose_accents: false, normalize_punctuation: true, split_hyphens: true, marks: false}
# As in the paper, the scores are those of the bare model, on whole lines.
evaluation: {bare: true}
cleaning: {copies: false, duplicates: false, max_ratio: null, max_subwords: 250, max_subword_ratio: 1.5}
bpe: {merges: 32000, vocabulary: joint}
model: {layers: 6, width: 512, feed_forward: 2048, heads: 8, dropout: 0.2}
# Steps are given as shares of 300k, so that all of them scale with `training.steps`.
training:
  steps: 300000
  tokens_per_step: 128000
  learning_rate: 5e-4
  warmup: 16/300
  label_smoothing: 0.1
  validate_every: 2/300
recovery: {shards: 16}
curriculum:
  subsets: 4
  fixed: {phases: [30/300, 30/300, 30/300]}
  dynamic: {first_check: 20/300, check_every: 10/300, cap: 60/300}
machine: {gpus: 4, threads: 2}
data:
  source: en
  target: de
  train:
    - archive: download:europarl
      source: training/europarl-v7.de-en.en
      target: training/europarl-v7.de-en.de
    - archive: download:commoncrawl
      source: commoncrawl.de-en.en
      target: commoncrawl.de-en.de
    - archive: download:news-commentary
      source: training/news-commentary-v9.de-en.en
      target: training/news-commentary-v9.de-en.de
  valid:
    archive: download:dev
    source: dev/newstest2012.en
    target: dev/newstest2012.de
  test:
    newstest2014:
      archive: download:dev
      source: dev/newstest2014-deen-ref.en.sgm
      target: dev/newstest2014-deen-src.de.sgm
    newstest2016:
      archive: download:dev
      source: dev/newstest2016-deen-ref.en.sgm
      target: dev/newstest2016-deen-src.de.sgm
  downloads:
    europarl:
      - url: http://www.statmt.org/wmt13/training-parallel-europarl-v7.tgz
        sha256: 0224c7c710c8a063dfd893b0cc0830202d61f4c75c17eb8e31836103d27d96e7
      - url: https://huggingface.co/datasets/wmt/wmt13/resolve/main-zip/training-parallel-europarl-v7.zip
        sha256: 5b2d8b32c2396da739b4e731871c597fcc6e75729becd74619d0712eecf7770e
    commoncrawl:
      - url: http://www.statmt.org/wmt13/training-parallel-commoncrawl.tgz
        sha256: c7a74e2ea01ac6c920123108627e35278d4ccb5701e15428ffa34de86fa3a9e5
      - url: https://huggingface.co/datasets/wmt/wmt13/resolve/main-zip/training-parallel-commoncrawl.zip
        sha256: 5ffe980072ea29adfd84568d099bea366d9f72772b988e670794ae851b4e5627
    news-commentary:
      - url: http://www.statmt.org/wmt14/training-parallel-nc-v9.tgz
        sha256: cb8953f292298e6877ae433c98912b927cb0766b303f4540512ddd286c748485
      - url: https://huggingface.co/datasets/wmt/wmt14/resolve/main-zip/training-parallel-nc-v9.zip
        sha256: ce199f93ec56ff480137ba29f0819f9a22e70d88be6d7458f112303d67d623d5
    dev:
      - url: http://data.statmt.org/wmt19/translation-task/dev.tgz
        sha256: 7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7
      - url: https://huggingface.co/datasets/wmt/wmt19/resolve/main-zip/translation-task/dev.zip
        sha256: d796e363740fdc4261aa6f5a3d2f8223e3adaee7d737b7724863325b8956dfd1
