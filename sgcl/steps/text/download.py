"""Bring one download, or one sacreBLEU data set, into the cache that experiments share."""

from pathlib import Path

from sgcl.config.data import Sources
from sgcl.corpus.download import fetch
from sgcl.runtime.atomic import write_json


def main(name: str, sources: Sources, output: Path) -> None:
    if name in sources.downloads:
        file = fetch(sources.downloads[name], sources.cache, sources.mirror)
        write_json(output, {"file": file.name, "bytes": file.stat().st_size})
    else:
        from sgcl.corpus.sacrebleu_sets import read_set

        [corpus] = sources.corpora
        assert corpus.sacrebleu
        pairs = read_set(corpus.sacrebleu, sources.source, sources.target, sources.cache, sources.mirror)
        write_json(output, {"sacrebleu": corpus.sacrebleu, "sentences": sum(1 for _ in pairs)})
