"""The pairs of an experiment's corpus, whether it is a file, a download or a set of sacreBLEU."""

from collections.abc import Iterator

from sgcl.config.corpus import Corpus
from sgcl.config.data import DOWNLOAD, Sources
from sgcl.corpus.origins import Part
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus


def pairs_of(corpus: Corpus, sources: Sources, parts: list[Part] | None = None) -> Iterator[Pair]:
    if corpus.sacrebleu:
        from sgcl.corpus.sacrebleu_sets import read_set

        return read_set(corpus.sacrebleu, sources.source, sources.target, sources.cache, sources.mirror)
    return read_corpus(on_disk(corpus, sources), sources.source, sources.target, parts)


def on_disk(corpus: Corpus, sources: Sources) -> Corpus:
    """With each download fetched, and named by its path."""

    def path_of(location: str) -> str:
        if not location.startswith(DOWNLOAD):
            return location
        from sgcl.corpus.download import fetch

        return str(fetch(sources.downloads[location.removeprefix(DOWNLOAD)], sources.cache, sources.mirror))

    return corpus.relocated(path_of)


def needs_network(corpus: Corpus, sources: Sources) -> bool:
    from sgcl.corpus.download import is_local, remote_files
    from sgcl.corpus.sacrebleu_sets import first_download

    names = [location.removeprefix(DOWNLOAD) for location in corpus.locations if location.startswith(DOWNLOAD)]
    files = [remote_files(sources.downloads[name]) for name in names]
    if corpus.sacrebleu:
        files.append([first_download(corpus.sacrebleu, sources.source, sources.target)])
    return not all(is_local(alternatives, sources.cache, sources.mirror) for alternatives in files)
