"""Which results are fresh, and which jobs must run. Every command asks here, and file times decide nothing.

The records tell what a job gives under the present settings, if it ever ran under them. That follows from record to
record, without the files. So a result stays fresh when the files that it was made from are deleted or overwritten.
"""

from collections.abc import Iterable
from pathlib import PurePosixPath

from sgcl.config.differences import differences
from sgcl.results.records import Job, Record, Records


class Freshness:
    def __init__(self, jobs: Iterable[Job], records: Records) -> None:
        self.records = records
        self._makers = {path: job for job in jobs for path in job.outputs.values()}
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
            records = (one for one in self.records.of(job.name) if one.job.outputs == job.outputs)
            self._fitting[job.name] = [one for one in records if self.fits(one, job)]
        return self._fitting[job.name]

    def is_fresh(self, path: str) -> bool:
        """Whether this file or folder is there, and is what the present settings give."""
        if path not in self._fresh:
            record = (maker := self.maker(path)) and self.record(maker)
            files = record and record.files(path)
            self._fresh[path] = bool(files and files == self.records.files(path))
        return self._fresh[path]

    def is_done(self, job: Job) -> bool:
        """Outputs that were deleted count as done, and are made again when something needs them."""
        there = [path for path in job.outputs.values() if (self.records.folder / path).exists()]
        return bool(self.record(job) and all(map(self.is_fresh, there)))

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
        names = {job.name for job in self.leading_to(paths, with_awaited=False) if not self.is_done(job)}

        def require(needed: list[str]) -> None:
            names.update(job.name for job in self.makers(path for path in needed if not self.is_fresh(path)))

        require(paths)
        for job in reversed(jobs):
            if job.name in names:
                require([*job.after, *job.input_paths])
        return [job for job in jobs if job.name in names]

    def changes(self, job: Job) -> list[str]:
        """The settings in which the job's latest run differs, its own and those of the jobs before it."""
        latest = self.records.of(job.name)[:1]
        return differences(latest[0].job.basis, job.basis, absent="default") if latest else []

    def reason(self, job: Job) -> str:
        """Why a job is to run."""
        if not job.is_recorded:
            return "it runs whenever it is asked for"
        if not any((self.records.folder / path).exists() for path in job.outputs.values()):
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
