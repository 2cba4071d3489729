"""Makes Snakemake's view of a results folder agree with each job's latest record.

Snakemake judges by file times, which a copy scrambles and an edit may keep. So no fresh result may look older than its
inputs, and a job whose record does not fit gets a newer input.
"""

import os
from collections import defaultdict
from contextlib import suppress
from functools import cache
from pathlib import Path, PurePosixPath
from time import time_ns

from sgcl.results import layout
from sgcl.results.records import Job, Record, Records
from sgcl.runtime.atomic import files_in

# Snakemake takes a folder's time from this file in it.
_FOLDER_TIME = ".snakemake_timestamp"
# Some archives give each file the time 0, which Snakemake takes for no time at all.
_FIRST_SECOND = 10**9


class LatestRecords:
    def __init__(self, records: Records) -> None:
        self._records, self._files = records, cache(records.files)
        self._by_name = {name: record for name in records.names() for record in records.of(name)[:1]}
        # Under other settings, another job may have written the same file.
        self._by_output = defaultdict[str, list[Record]](list)
        for record in self._by_name.values():
            for path in record.job.output_paths:
                self._by_output[path].append(record)

    def fits(self, job: Job) -> bool:
        """Whether the job last ran with these settings and inputs, and left these outputs. Files may be deleted."""
        if not ((record := self._by_name.get(job.name)) and record.has_settings_of(job)):
            return False
        is_whole = all(self._files(path) == record.files(path) for path in job.results_in_place(self._records.folder))
        return is_whole and all(self._is_as_read(path, digest) for path, digest in record.inputs.items())

    def order_file_times(self) -> None:
        """Moves each job's outputs up to its newest input, as `snakemake --touch` would, and back from the future."""
        times, now = dict[str, int](), time_ns()

        def time_of(record: Record) -> int:
            if (name := record.job.name) not in times:
                # Records of different settings may form a circle.
                times[name] = 0
                newest = max([_FIRST_SECOND, *map(time_of_input, [*record.inputs, *record.job.after])])
                times[name] = max([newest, *(_touch(path, newest, now) for path in self._timed_paths(record))])
            return times[name]

        def time_of_input(path: str) -> int:
            return max([_touch(self._records.folder / path, 0, now), *map(time_of, self._makers(path))])

        # Receipts have no record, and no time that matters.
        for receipt in files_in(self._records.folder / layout.FETCHED):
            _touch(receipt, _FIRST_SECOND, _FIRST_SECOND)
        for record in self._by_name.values():
            time_of(record)

    def _is_as_read(self, path: str, digest: str) -> bool:
        if (self._records.folder / path).exists():
            return digest == self._records.digest(path, self._files(path))
        return bool(makers := self._makers(path)) and all(digest in (one.digest(path), one.key) for one in makers)

    def _makers(self, path: str) -> list[Record]:
        return [one for place in (path, *PurePosixPath(path).parents) for one in self._by_output.get(str(place), [])]

    def _timed_paths(self, record: Record) -> list[Path]:
        """Its files, and the folders that are outputs as a whole."""
        folders = {str(folder) for file in record.outputs for folder in PurePosixPath(file).parents}
        folders = {folder for folder in folders if record in self._makers(folder)}
        paths = [*record.outputs, *folders, *(f"{folder}/{_FOLDER_TIME}" for folder in folders)]
        return [self._records.folder / path for path in paths]


def date_before(output: Path, file: Path) -> None:
    """Makes sure that Snakemake takes a stale output for older. It may come from a machine whose clock is ahead."""
    limit = file.stat().st_mtime_ns
    for path in (output, output / _FOLDER_TIME):
        if path.exists() and not _FIRST_SECOND <= path.stat().st_mtime_ns < limit:
            os.utime(path, ns=(limit - 2 * _FIRST_SECOND,) * 2)


def _touch(path: Path, earliest: int, latest: int) -> int:
    """Returns the file's time, which then lies between these two, or 0 if there is no such file."""
    with suppress(OSError):
        time = path.stat().st_mtime_ns
        if (bounded := min(max(time, earliest), latest)) != time:
            os.utime(path, ns=(bounded, bounded))
        return bounded
    return 0
