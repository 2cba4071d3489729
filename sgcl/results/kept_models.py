"""A finished model is not trained again while its settings and the user's files stay as they were.

A deleted file that is made again may come out different, under a later release or on another processor. The model
is then kept, and so are its subword models and dictionaries, so that all later jobs speak its vocabulary.
"""

from collections.abc import Callable
from fnmatch import fnmatch
from functools import cache
from pathlib import Path

from sgcl.results import layout
from sgcl.results.models import WEIGHTS, Models
from sgcl.results.records import Job, Record, Records

# The outputs of which a model has copies.
_IN_MODELS = ("*bpe/*", "*/dict.*.txt", f"*/{WEIGHTS}/best-1.pt")


def kept_model(job: Job, results: Path) -> Path | None:
    """The folder of a model that holds what this job gave before, from the same settings and files of the user's."""
    records, models = Records(results, job.machine.cache_folder), Models(results, job.machine.cache_folder)
    if not (earlier := [record for record in records.of(job.name) if _is_same_work(record.job, job)]):
        return None
    inputs, have_same_origin = records.inputs_of(job), _comparing_origins(records)
    for record in earlier:
        wanted = {value for name, value in record.outputs.items() if any(fnmatch(name, one) for one in _IN_MODELS)}
        if wanted and all(have_same_origin(path, record.inputs[path], inputs[path]) for path in inputs):
            for folder in models.folders():
                # A present model that is damaged is restored or refused, and not replaced.
                is_usable = folder.is_relative_to(results / layout.MODELS) or not models.damaged(folder, WEIGHTS)
                if is_usable and (manifest := models.manifest(folder)) and wanted <= set(manifest.sha256.values()):
                    return folder
    return None


def _comparing_origins(records: Records) -> Callable[[str, str, str], bool]:
    every = [record for name in records.names() for record in records.of(name)]

    def makers(path: str, digest: str) -> list[Record]:
        return [record for record in every if record.digest(path) == digest]

    @cache
    def have_same_origin(path: str, old: str, new: str) -> bool:
        """Whether two versions of a file follow from the same settings, all the way back to the user's files."""
        return old == new or any(
            _is_same_work(before.job, now.job)
            and all(have_same_origin(one, before.inputs[one], now.inputs[one]) for one in now.inputs)
            for before in makers(path, old)
            for now in makers(path, new)
        )

    return have_same_origin


def _is_same_work(before: Job, now: Job) -> bool:
    """The revision does not count, since the user does not choose it."""
    return (before.name, before.settings, set(before.input_paths)) == (now.name, now.settings, set(now.input_paths))
