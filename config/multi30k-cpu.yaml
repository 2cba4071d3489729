# Multi30k English to German (Elliott et al. 2016) with a very small model, for two CPU cores.
name: multi30k-cpu
bpe: {merges: 4000}
model: {layers: 2, width: 128, feed_forward: 256, heads: 4, dropout: 0, pre_norm: true}
training:
  steps: 1750
  tokens_per_step: 2000
  learning_rate: 3e-3
  warmup: 200/1750
  # Often, so that the five best checkpoints lie close together.
  validate_every: 50/1750
curriculum:
  dynamic: {sample: 1000}
data:
  source: en
  target: de
  train: {source: "download:train.en", target: "download:train.de"}
  valid: {source: "download:val.en", target: "download:val.de"}
  test:
    test2016: {source: "download:test_2016_flickr.en", target: "download:test_2016_flickr.de"}
  downloads:
    train.de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.de.gz
      sha256: 726e39b2fa9eb9ffb6dc763fb35a179f80fae06ffc5d28b6ace5faa883de28a6
    train.en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/train.en.gz
      sha256: d79cfa999dd4c51d2cb42499b6796d5a882c3a8a961923c25a898c90f8bbd56f
    val.de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.de.gz
      sha256: f0cba2f995189cf5770f29a8a9a537a3ad3f51657ad873405082ff6863a5e75a
    val.en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/val.en.gz
      sha256: 14f7d25ddd868909a9213e361768460edcacdd6ab9d1e77b92560dc10c10dc28
    test_2016_flickr.de:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.de.gz
      sha256: 9204244e408ccb38d2a55cfcd344df15005fc42a07a6e55ca6c52b6ababb8cc8
    test_2016_flickr.en:
      url: https://raw.githubusercontent.com/multi30k/dataset/a3d2e0d26b56f3846f66a952536ffed4e401d05a/data/task1/raw/test_2016_flickr.en.gz
      sha256: 611d361c6334bc7246101d48097c13cf5c4413c5befc793cc629934359d532d9
