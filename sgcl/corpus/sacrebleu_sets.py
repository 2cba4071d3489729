"""sacreBLEU's test sets: its table and its parsers, with our downloads.

Its own downloader writes straight to the final name, knows no mirror, extracts everything and may exit.
"""

import copy
import re
import shutil
from collections.abc import Iterator
from contextlib import ExitStack
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

from sacrebleu.dataset import DATASETS

from sgcl.config.corpus import Corpus
from sgcl.corpus.download import RemoteFile, fetch_any
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus
from sgcl.corpus.reading.archives import member_name, open_archive
from sgcl.corpus.reading.names import same_language
from sgcl.errors import UserError, suggestion


def check_set(name: str, source_language: str, target_language: str) -> None:
    """Refuse an unknown set or language pair, without the network."""
    _look_up(name, source_language, target_language)


def first_download(name: str, source_language: str, target_language: str) -> RemoteFile:
    return _downloads(*_look_up(name, source_language, target_language))[0]


def read_set(name: str, source_language: str, target_language: str, cache: Path, mirror: Path | None) -> Iterator[Pair]:
    """The set with all its references. Only the verified downloads are kept; parsing them is quick."""
    listed, language_pair = _look_up(name, source_language, target_language)
    with TemporaryDirectory(prefix="sgcl-") as folder:
        dataset = copy.copy(listed)
        dataset._outdir, dataset._rawdir = folder, str(Path(folder, "raw"))
        dataset.maybe_download = lambda: None
        _gather_raw_files(dataset, language_pair, cache, mirror)
        # sacreBLEU takes the order of an XML file's references from a set, so it varies from run to run.
        references = sorted(dataset.get_reference_files(language_pair))
        if not references:
            raise UserError(f"The sacreBLEU set '{name}' has no reference for {language_pair}.")
        sides = Corpus(source=dataset.get_source_file(language_pair), target=references, format="text")
        return iter(list(read_corpus(sides, source_language, target_language)))


def _look_up(name: str, source_language: str, target_language: str) -> tuple[Any, str]:
    datasets = {known.lower(): dataset for known, dataset in DATASETS.items()}
    if (dataset := datasets.get(name.lower())) is None:
        raise UserError(f"sacreBLEU has no data set '{name}'.{suggestion(name, DATASETS)}")
    for language_pair in dataset.langpairs:
        source, _, target = language_pair.partition("-")
        if same_language(source, source_language) and same_language(target, target_language):
            return dataset, language_pair
    raise UserError(
        f"The sacreBLEU set '{name}' has no language pair {source_language}-{target_language}. "
        f"Choose from: {', '.join(dataset.langpairs)}."
    )


def _gather_raw_files(dataset: Any, language_pair: str, cache: Path, mirror: Path | None) -> None:
    """Put just the files of this language pair where sacreBLEU's parser looks for them."""
    missing = {member_name(path): Path(dataset._rawdir, path) for path in _raw_paths(dataset, language_pair)}
    for place in missing.values():
        place.parent.mkdir(parents=True, exist_ok=True)
    for remote in _downloads(dataset, language_pair):
        downloaded = fetch_any([remote], cache, mirror)
        if plain_place := missing.pop(dataset._get_tarball_filename(remote.url), None):
            shutil.copyfile(downloaded, plain_place)
        else:
            with ExitStack() as open_archives:
                if archive := open_archive(downloaded, open_archives):
                    for member in [archive.member(name) for name in missing if name in archive.names]:
                        with member.open() as stream:
                            missing.pop(member.name).write_bytes(stream.read())
        if not missing:
            return
    raise UserError(f"The downloads of the sacreBLEU set '{dataset.name}' lack {', '.join(missing)}.")


def _raw_paths(dataset: Any, language_pair: str) -> list[str]:
    entry = dataset.langpairs[language_pair]
    # A TSV set writes a column's number before the path.
    return [entry["path"]] if isinstance(entry, dict) else [re.sub(r"^\d+:", "", path) for path in entry]


def _downloads(dataset: Any, language_pair: str) -> list[RemoteFile]:
    """The likeliest first. Some sets have a download for each language pair, and the others need not be fetched."""
    paths = _raw_paths(dataset, language_pair)

    def is_named_in_paths(remote: RemoteFile) -> bool:
        folder = remote.name.partition(".")[0]
        return any(path.startswith(f"{folder}/") or path.endswith(remote.name) for path in paths)

    remotes = [RemoteFile(url, "md5", md5) for url, md5 in zip(dataset.data, dataset.md5, strict=True)]
    return sorted(remotes, key=is_named_in_paths, reverse=True)
