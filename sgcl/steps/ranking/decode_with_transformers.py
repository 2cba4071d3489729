"""Translate one shard of the raw training sources with a model of transformers, with beam size 1."""

from pathlib import Path

from sgcl.config.systems.guides import Guide
from sgcl.nmt.decoding.shards import decode_shard
from sgcl.nmt.decoding.transformers_engine import translator
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.loading import import_transformers
from sgcl.pretrained import hub


def main(
    corpus: Path, guide: Guide, shard: int, shards: int, cache: Path, gpus: int, threads: int, output: Path
) -> None:
    import_transformers(cache)
    folder, languages = hub.folder_of(str(guide.transformers), cache), guide.languages or [None, None]
    translate = translator(folder, Device(gpus, threads), 1, guide.prefix, languages, guide.trusted)
    decode_shard(corpus, translate, shard, shards, output)
