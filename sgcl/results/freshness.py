"""Which results are fresh, and why others are not. Every command asks here, and file times decide nothing.

The records tell what a job gives under the present settings, if it ever ran under them. That follows from record to
record, without the files. So a result stays fresh when the files that it was made from are deleted or overwritten.
"""

from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from sgcl.config.differences import differences
from sgcl.results.records import Job, Record, Records


class Freshness:
    def __init__(self, jobs: Iterable[Job], records: Records) -> None:
        self.records = records
        self._makers = {path: job for job in jobs for path in (*job.output_paths, *job.result_paths)}
        self._fitting: dict[str, list[Record]] = {}
        self._fresh: dict[str, bool] = {}

    def maker(self, path: str) -> Job | None:
        """The job that writes this file or folder."""
        places = [path, *map(str, PurePosixPath(path).parents)]
        return next((self._makers[place] for place in places if place in self._makers), None)

    def makers(self, paths: Iterable[str]) -> list[Job]:
        return list({job.name: job for path in paths if (job := self.maker(path))}.values())

    def record(self, job: Job) -> Record | None:
        """The record of a run of this job with the present settings, and with the inputs that those give."""
        return next(iter(self._fitting_records(job)), None)

    def fits(self, record: Record, job: Job) -> bool:
        def is_expected(path: str) -> bool:
            made = self._fitting_records(maker) if (maker := self.maker(path)) else []
            # A key stands in for an input that was deleted before its folder had records.
            return bool(made) and record.inputs[path] in (made[0].digest(path), *(one.key for one in made))

        return record.has_settings_of(job) and all(map(is_expected, job.input_paths))

    def _fitting_records(self, job: Job) -> list[Record]:
        if job.name not in self._fitting:
            self._fitting[job.name] = [one for one in self.records.of(job.name) if self.fits(one, job)]
        return self._fitting[job.name]

    def is_fresh(self, path: str) -> bool:
        """Whether this file or folder is there, and is what the present settings give."""
        if path not in self._fresh:
            record = (maker := self.maker(path)) and self.record(maker)
            files = record and record.files(path)
            self._fresh[path] = bool(files and files == self.records.files(path))
        return self._fresh[path]

    def is_done(self, job: Job) -> bool:
        return bool(self.record(job) and all(map(self.is_fresh, job.results_in_place(self.records.folder))))

    def leading_to(self, paths: Iterable[str], with_awaited: bool = True) -> list[Job]:
        """The jobs that these results rest on or wait for, each after all of its own."""
        found: dict[str, Job] = {}

        def visit(job: Job) -> None:
            if job.name not in found:
                for earlier in self.makers([*job.after * with_awaited, *job.input_paths]):
                    visit(earlier)
                found[job.name] = job

        for job in self.makers(paths):
            visit(job)
        return list(found.values())

    def pending(self, paths: list[str]) -> list[Job]:
        """The jobs that make these results fresh, and leave nothing stale on the way to them."""
        jobs = self.leading_to(paths)
        names = {job.name for job in jobs if job.is_recorded and not self.is_done(job)}
        names |= {job.name for job in self.makers(path for path in paths if not self.is_fresh(path))}
        for job in reversed(jobs):
            needed = [*job.after, *job.input_paths] if job.name in names else []
            names |= {one.name for one in self.makers(p for p in needed if not (self.records.folder / p).exists())}
        return [job for job in jobs if job.name in names]

    def changes(self, job: Job) -> list[str]:
        """The settings in which the job's latest run differs, its own and those of the jobs before it."""
        if not (latest := self.records.of(job.name)[:1]):
            return []
        planned = _merged(self.leading_to(job.output_paths, with_awaited=False))
        return differences(_merged(self._as_run(latest[0], {}).values()), planned)

    def _as_run(self, record: Record, found: dict[str, Job]) -> dict[str, Job]:
        """The jobs that led to this record, with the settings that they had then."""
        for path, digest in record.inputs.items():
            if (maker := self.maker(path)) and maker.name not in found:
                made = (one for one in self.records.of(maker.name) if digest in (one.digest(path), one.key))
                # Where several settings gave the same file, the present ones tell of no change.
                if earlier := max(made, key=lambda one: one.has_settings_of(maker), default=None):
                    self._as_run(earlier, found)
        found[record.job.name] = record.job
        return found

    def reason(self, job: Job) -> str:
        """Why a job is to run."""
        if not job.is_recorded:
            return "it runs whenever it is asked for"
        if not any((self.records.folder / path).exists() for path in job.output_paths):
            return "its output was deleted" if self.records.of(job.name) else "it has not run yet"
        if record := self.record(job):
            if self.records.has_set_aside(record):
                return "it was done before with these settings, and is restored"
            if self.is_done(job):
                return "its output was deleted"
            if record == self.records.of(job.name)[0]:
                return "its output was changed after it was made"
        if not (records := self.records.of(job.name)):
            return "no record tells what made its output"
        # All settings behind an added or removed input would look like changes.
        if more := len(job.input_paths) - len(records[0].job.input_paths):
            return f"it has {'more' if more > 0 else 'fewer'} inputs than before"
        if changes := self.changes(job):
            return f"changed: {'; '.join(changes)}"
        return "its inputs changed"


def _merged(jobs: Iterable[Job]) -> dict[str, Any]:
    """The settings of all these jobs. Several may each take some keys of one section, and later jobs count more."""
    merged: dict[str, Any] = {}
    for job in jobs:
        for key, value in (job.settings | {f"revision of {job.step_name}": job.revision}).items():
            before = merged.get(key)
            merged[key] = before | value if isinstance(before, dict) and isinstance(value, dict) else value
    return merged
