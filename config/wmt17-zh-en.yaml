# WMT17 Chinese to English as in Zhou et al. 2021. Model, training and schedules are those of English to German.
extends: wmt14-en-de
name: wmt17-zh-en
# datum2017 comes segmented. For a new training add `remove_chinese_spaces: true`, so that Jieba cuts all parts alike.
text: {normalize_punctuation: false, split_hyphens: false}
# The paper keeps 20M of 25M pairs by the rules of Hassan et al. 2018. These were not checked against that paper,
# and probably keep fewer: the ratio rule would drop 29% of newstest2017's professional translations.
# If far fewer are kept, raise `max_ratio`.
cleaning:
  min_words: 3
  max_words: 70
  max_ratio: 1.3
  addresses: true
  min_script_share: 0.5
  copies: true
  strict: true
  duplicates: true
  max_subword_ratio: null
bpe: {merges: 32000, vocabulary: separate}
recovery: {shards: 64}
data:
  source: zh
  target: en
  train:
    - archive: download:news-commentary
      source: training/news-commentary-v12.zh-en.zh
      target: training/news-commentary-v12.zh-en.en
    - archive: download:un
      source: en-zh/UNv1.0.en-zh.zh
      target: en-zh/UNv1.0.en-zh.en
    - archive: download:casia2015
      source: casia2015/*_c[hn].txt
      target: casia2015/*_en.txt
    - archive: download:casict2011
      source: casict2011/*_c[hn].txt
      target: casict2011/*_en.txt
    - archive: download:casict2015
      source: casict2015/*_c[hn].txt
      target: casict2015/*_en.txt
    - archive: download:datum2015
      source: datum2015/*_c[hn].txt
      target: datum2015/*_en.txt
    - archive: download:datum2017
      source: datum2017/*_c[hn].txt
      target: datum2017/*_en.txt
    - archive: download:neu2017
      source: neu2017/*_c[hn].txt
      target: neu2017/*_en.txt
  valid:
    archive: download:dev
    source: dev/newsdev2017-zhen-src.zh.sgm
    target: dev/newsdev2017-zhen-ref.en.sgm
  test:
    newstest2017:
      archive: download:dev
      source: dev/newstest2017-zhen-src.zh.sgm
      target: dev/newstest2017-zhen-ref.en.sgm
  downloads:
    news-commentary:
      - url: http://data.statmt.org/wmt17/translation-task/training-parallel-nc-v12.tgz
        sha256: 2b45f30ef1d550d302fd17dd3a5cbe19134ccc4c2cf50c2dae534aee600101a2
      - url: https://huggingface.co/datasets/wmt/wmt17/resolve/main-zip/translation-task/training-parallel-nc-v12.zip
        sha256: a3e922fd19485a25870e628fdecb81b7d621f545e16df21a38fae15127413122
    un:
      - url: https://storage.googleapis.com/tfds-data/downloads/uncorpus/UNv1.0.en-zh.tar.gz
        sha256: 6f9c6401d5f0a49b20661324570d99fb86822d82f974748a361e19b9b886dd49
      - url: https://huggingface.co/datasets/wmt/uncorpus/resolve/main-zip/UNv1.0.en-zh.zip
        sha256: 97f5ce0892084cdbb2332b52ffcc0299a649ba0a43712d921575fe2b7edfb4b4
    casia2015:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/casia2015.zip
        sha256: c939f1528f96c419e9bbffb9caad869616a969e7704ffac896e245a02aff59a9
    casict2011:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/casict2011.zip
        sha256: 606adc0ccc5d8fc7c47f8589991286616342a1a379a571ce3038918731ae0182
    casict2015:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/casict2015.zip
        sha256: eef8e25b297c1aff12ab24719247d3588e756d7a4e2c30d4d34fcb4d05ab1050
    datum2015:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/datum2015.zip
        sha256: 654afce6731485c40ce856514ab80cd2bfd836126bcaf48cdb911ebc32b021a4
    datum2017:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/datum2017.zip
        sha256: 737455c139596f4abf3b1da73bc38932b3ef9534549328eff47d867e29950ed2
    neu2017:
      - url: https://huggingface.co/datasets/wmt/wmt18/resolve/main/cwmt-wmt/neu2017.zip
        sha256: 5c5ea9ac5cbc43c974bd53796a3a29829800865b6398b52cda0a3854cb0d2e03
    dev:
      - url: http://data.statmt.org/wmt19/translation-task/dev.tgz
        sha256: 7a7deccf82ebb05ba508dba5eb21356492224e8f630ec4f992132b029b4b25e7
      - url: https://huggingface.co/datasets/wmt/wmt19/resolve/main-zip/translation-task/dev.zip
        sha256: d796e363740fdc4261aa6f5a3d2f8223e3adaee7d737b7724863325b8956dfd1
