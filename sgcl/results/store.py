"""A second name for each result, since Snakemake deletes a job's outputs before the job and after its failure.

The store holds hard links, which take no space. On a file system without them it holds copies.
"""

import filecmp
import os
import shutil
import time
from collections.abc import Iterable
from itertools import filterfalse
from pathlib import Path

from sgcl.results import layout
from sgcl.results.records import Job, Record, Records
from sgcl.runtime.atomic import remove


def keep(records: Records, job: Job, is_pending: bool = False) -> None:
    """Adds the outputs that are in place. It drops nothing, since Snakemake may be deleting them just now.

    Intermediate text is kept only while its job is pending, so that deleting it frees the space.
    """
    paths = [path for path in job.result_paths if job.is_recorded and (is_pending or not layout.is_intermediate(path))]
    better = _better_in_store(records, job)
    _add(records.folder, paths, better)


def renew(results: Path, job: Job) -> None:
    """After the job, whose new outputs may have fewer files than the old."""
    _add(results, filterfalse(layout.is_intermediate, job.result_paths), set())
    for stored, _ in deleted_files(results, job.result_paths):
        stored.unlink()
    discard_intermediates(results, job)


def restore(results: Path, job: Job) -> None:
    """Undoes a deletion. Whether these files are current is for the records to say."""
    for stored, place in deleted_files(results, job.result_paths):
        _link(stored, results / place)


def reuse(results: Path, job: Job) -> bool:
    """Puts the outputs back, and tells whether they spare the job its work."""
    restore(results, job)
    if is_done := job.is_recorded and not job.forced and Records(results, job.machine.cache_folder).reuse(job):
        renew(results, job)
    return is_done


def can_restore(records: Records, job: Job, record: Record) -> bool:
    """Whether the store completes what is in place to this record's outputs."""
    stored, better = _stored(records), _better_in_store(records, job)
    return all(
        file in better or (records.files(file) or stored.files(file)) == {file: value}
        for file, value in record.outputs.items()
    )


def set_damaged_model_aside(records: Records, job: Job) -> None:
    """The user has removed it to have it trained anew, so it must not come back. It may still be of use."""
    if not job.model or job.results_in_place(records.folder):
        return
    stored, latest = records.folder / layout.STORE / job.model, records.of(job.name)[:1]
    if latest and _files_in(stored) and not can_restore(records, job, latest[0]):
        (replaced := records.folder / layout.REPLACED / job.model).mkdir(parents=True, exist_ok=True)
        stored.rename(replaced / f"damaged-{time.time_ns()}")


def deleted_files(results: Path, outputs: Iterable[str] = (".",)) -> list[tuple[Path, str]]:
    """Each stored file that is not in its place, and that place."""
    store = results / layout.STORE
    places = ((file, str(file.relative_to(store))) for path in outputs for file in _files_in(store / path))
    return [(file, place) for file, place in places if not (results / place).exists()]


def discard_intermediates(results: Path, job: Job) -> None:
    for path in filter(layout.is_intermediate, job.output_paths):
        remove(results / layout.STORE / path)


def _add(results: Path, paths: Iterable[str], spared: set[str]) -> None:
    for file in (file for path in paths for file in _files_in(results / path)):
        stored = results / layout.STORE / (name := file.relative_to(results))
        if not stored.exists() or not (stored.samefile(file) or str(name) in spared):
            _link(file, stored)


def _better_in_store(records: Records, job: Job) -> set[str]:
    """The files of a model that are damaged in place and whole in the store. Another model is no damage."""
    for record in records.of(job.name)[:1] if job.model else ():
        changed = {file for file, value in record.outputs.items() if records.files(file) not in ({}, {file: value})}
        if job.outputs["manifest"] not in changed:
            return {file for file in changed if _stored(records).files(file) == record.files(file)}
    return set()


def _stored(records: Records) -> Records:
    return Records(records.folder / layout.STORE, records.cache)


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
