"""A second name for each result, since Snakemake deletes a job's outputs before the job and after its failure.

The store holds hard links, which take no space. On a file system without them it holds copies.
"""

import filecmp
import os
import shutil
from collections.abc import Iterable
from pathlib import Path

from sgcl.results import layout
from sgcl.results.records import Job, Record, Records


def keep(results: Path, job: Job, is_pending: bool = False) -> None:
    """Adds the outputs that are in place. It drops nothing, since Snakemake may be deleting them just now.

    Intermediate text is kept only while its job is pending, so that deleting it frees the space.
    """
    for path in job.output_paths:
        if not job.is_recorded or (layout.is_intermediate(path) and not is_pending):
            continue
        for file in _files_in(results / path):
            stored = results / layout.STORE / file.relative_to(results)
            if not (stored.exists() and stored.samefile(file)):
                _link(file, stored)


def renew(results: Path, job: Job) -> None:
    """After the job, whose new outputs may have fewer files than the old."""
    keep(results, job)
    for stored, _ in deleted_files(results, job.output_paths):
        stored.unlink()
    discard(results, filter(layout.is_intermediate, job.output_paths))


def restore(results: Path, job: Job) -> None:
    """Undoes a deletion. Whether these files are current is for the records to say."""
    for stored, place in deleted_files(results, job.output_paths):
        _link(stored, results / place)


def reuse(results: Path, job: Job) -> bool:
    """Puts the outputs back, and tells whether they spare the job its work."""
    restore(results, job)
    if is_done := job.is_recorded and not job.forced and Records(results, job.machine.cache_folder).reuse(job):
        renew(results, job)
    return is_done


def can_restore(records: Records, record: Record) -> bool:
    """Whether putting the deleted files back gives this record's outputs."""
    stored = Records(records.folder / layout.STORE, records.cache)
    return all((records.files(file) or stored.files(file)) == {file: value} for file, value in record.outputs.items())


def deleted_files(results: Path, outputs: Iterable[str] = (".",)) -> list[tuple[Path, str]]:
    """Each stored file that is not in its place, and that place."""
    store = results / layout.STORE
    places = ((file, str(file.relative_to(store))) for path in outputs for file in _files_in(store / path))
    return [(file, place) for file, place in places if not (results / place).exists()]


def discard(results: Path, paths: Iterable[str]) -> None:
    for path in paths:
        for stored in _files_in(results / layout.STORE / path):
            stored.unlink(missing_ok=True)


def _files_in(path: Path) -> list[Path]:
    """Hidden files too, apart from unfinished ones and Snakemake's own."""
    files = [path, *path.rglob("*")]
    return [file for file in files if file.is_file() and not file.name.endswith((".partial", ".snakemake_timestamp"))]


def _link(file: Path, name: Path) -> None:
    name.parent.mkdir(parents=True, exist_ok=True)
    aside = name.with_name(f".{name.name}.{os.getpid()}.partial")
    try:
        os.link(file, aside)
    except OSError:
        # Equal sizes and times spare the comparison of the contents.
        if name.exists() and filecmp.cmp(file, name):
            return
        shutil.copy2(file, aside)
    aside.replace(name)
