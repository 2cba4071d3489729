"""The record of what made each result: its settings, its inputs by content, and the revision of its step.

A job's earlier records are kept, so that going back to earlier settings is recognised.
"""

import logging
import shutil
from functools import cached_property
from pathlib import Path
from typing import Any

from pydantic import BaseModel, ValidationError

from sgcl.config.machine import Machine
from sgcl.migrations.stored import RESULTS_FORMAT
from sgcl.results import layout
from sgcl.runtime.atomic import atomic_write, files_in, write_json
from sgcl.runtime.checksums import checksum, json_digest

log = logging.getLogger(__name__)
SNAPSHOTS = f"{layout.JOBS}/snapshots"


class Job(BaseModel):
    """One job of a rule: a call of a step's `main`, with its settings, inputs and options as arguments."""

    name: str
    """Such as `train/vanilla/seed-1`, after its log. It names the record too."""
    step: str
    """A module below `sgcl.steps`."""
    rule: str = ""
    revision: int = 1
    """Raise it when the step comes to give other outputs for the same settings and inputs."""
    settings: dict[str, Any] = {}
    """All that decides the outputs, beside the inputs. The user's own files stand here by their checksums."""
    inputs: dict[str, str | list[str]] = {}
    outputs: dict[str, str | list[str]] = {}
    options: dict[str, Any] = {}
    """What decides nothing, such as the place of a user's file."""
    implied: list[str] = []
    """Settings and inputs that reach the step in another way than as arguments, as all with a dotted name do."""
    own_files: dict[str, str] = {}
    """The checksum of each file of the user's that the step reads."""
    after: list[str] = []
    """Its `awaited` inputs: it waits for them, although their contents decide nothing."""
    in_model_environment: bool = False
    keeps_earlier_outputs: bool = False
    """For work that is too dear to repeat: outputs move to `replaced/`, and come back with their settings."""
    has_twins: bool = False
    """Another job of its stage may have done the same work. Those that keep earlier outputs always look for one."""
    engines_to_try: list[str] = []
    """Those of CTranslate2 that later jobs need on this job's GPUs."""
    threads: int = 1
    gpus: int = 0
    nodes: int = 1
    priority: int = 0
    machine: Machine = Machine()
    forced: bool = False

    @property
    def is_recorded(self) -> bool:
        """Jobs that fill the cache have no record, and neither has one without outputs."""
        return any(not path.startswith(f"{layout.FETCHED}/") for path in self.output_paths)

    @property
    def arguments(self) -> dict[str, Any]:
        given = self.settings | self.inputs | self.options
        return {name: value for name, value in given.items() if "." not in name and name not in self.implied}

    @property
    def settings_file(self) -> str:
        """Each job has a folder of its own, since Snakemake lists a folder once and misses later files in it."""
        key = json_digest([self.name, self.revision, self.settings])
        return f"{layout.JOBS}/settings/{self.name.replace('/', '.')}/{key}.json"

    @property
    def log(self) -> str:
        return f"logs/{self.name}.log"

    @property
    def benchmark(self) -> str:
        return f"benchmarks/{self.name}.tsv"

    @property
    def snapshot(self) -> str:
        """The file with its latest message or progress."""
        return f"{SNAPSHOTS}/{self.label}.json"

    @property
    def label(self) -> str:
        return self.name.replace("/", " ")

    @property
    def step_name(self) -> str:
        return self.step.rpartition(".")[2]

    @property
    def input_paths(self) -> list[str]:
        return _paths(self.inputs)

    @property
    def output_paths(self) -> list[str]:
        return _paths(self.outputs)

    @property
    def model(self) -> str | None:
        """The folder of the model that it trains. That may hold more than the outputs, and counts only as a whole."""
        return str(self.outputs["manifest"]).rpartition("/")[0] if "manifest" in self.outputs else None

    @property
    def result_paths(self) -> list[str]:
        """What is recorded and stored."""
        return [self.model] if self.model else self.output_paths

    def results_in_place(self, results: Path) -> list[str]:
        """Deleted results count as done, and are made again when something needs them."""
        return [path for path in self.result_paths if files_in(results / path)]


def _paths(files: dict[str, str | list[str]]) -> list[str]:
    return [path for paths in files.values() for path in ([paths] if isinstance(paths, str) else paths)]


class Usage(BaseModel):
    seconds: float = 0
    cpu_seconds: float = 0
    peak_mb: float = 0


class Record(BaseModel):
    job: Job
    inputs: dict[str, str]
    """The digest of each input file or folder."""
    outputs: dict[str, str]
    """The SHA-256 of each output file."""
    usage: Usage = Usage()
    warnings: list[str] = []

    @cached_property
    def key(self) -> str:
        return json_digest([self.job.revision, self.job.settings, self.inputs])

    def files(self, path: str) -> dict[str, str]:
        return {name: value for name, value in self.outputs.items() if name == path or name.startswith(f"{path}/")}

    def digest(self, path: str) -> str:
        """Of one output. The key stands in for one that was deleted before its folder had records."""
        return Records.digest(path, files) if (files := self.files(path)) else self.key

    def has_settings_of(self, job: Job) -> bool:
        own = self.job
        return (own.revision, own.settings, set(own.input_paths)) == (job.revision, job.settings, set(job.input_paths))


class Records:
    """Those of one results folder."""

    def __init__(self, folder: Path, cache: Path) -> None:
        self.folder, self.cache = folder, cache

    def of(self, name: str) -> list[Record]:
        """A job's records, the latest first."""
        path = self._path(name)
        try:
            return _File.model_validate_json(path.read_bytes()).records
        except FileNotFoundError:
            return []
        except ValidationError:
            log.warning("%s is damaged, so the job '%s' counts as not done", path, name)
            return []

    def names(self) -> list[str]:
        root = self.folder / layout.RECORDS
        return [str(path.relative_to(root).with_suffix("")) for path in files_in(root)]

    def store(self, record: Record) -> None:
        # Where the same work gave other outputs before, later results may still rest on those.
        earlier = (old for old in self.of(record.job.name) if (old.key, old.outputs) != (record.key, record.outputs))
        records = [record, *earlier]
        content = _File(format=RESULTS_FORMAT, records=records).model_dump(mode="json", exclude_defaults=True)
        write_json(self._path(record.job.name), content)

    def files(self, path: str) -> dict[str, str]:
        """The SHA-256 of the file, or of each file in the folder, that lies at `path` now."""
        found = files_in(self.folder / path)
        return {str(file.relative_to(self.folder)): checksum(file, self.cache) for file in found}

    @staticmethod
    def digest(path: str, files: dict[str, str]) -> str:
        """The same for the same contents, wherever the file or folder lies."""
        return json_digest({name.removeprefix(path): value for name, value in files.items()})

    def inputs_of(self, job: Job) -> dict[str, str]:
        return {path: self.digest(path, self.files(path)) for path in job.input_paths}

    def describe(self, job: Job, inputs: dict[str, str], usage: Usage, warnings: list[str]) -> Record:
        """The record of the outputs that are there now."""
        outputs = {name: value for path in job.result_paths for name, value in self.files(path).items()}
        job = job.model_copy(update={"machine": Machine(), "forced": False})
        return Record(job=job, inputs=inputs, outputs=outputs, usage=usage, warnings=warnings)

    def reuse(self, job: Job) -> bool:
        """Whether the job was done before from the inputs that are there now, and its outputs are in place again."""
        inputs = self.inputs_of(job)
        record = next((one for one in self.of(job.name) if one.has_settings_of(job) and one.inputs == inputs), None)
        if not record:
            return (job.keeps_earlier_outputs or job.has_twins) and self._copy_from_twin(job, inputs)
        if self.has_set_aside(record):
            self.set_aside(job)
            for name, value in record.outputs.items():
                (self.folder / name).parent.mkdir(parents=True, exist_ok=True)
                self._aside(name, value).replace(self.folder / name)
        if not all((files := self.files(path)) and files == record.files(path) for path in job.result_paths):
            return False
        self.store(self.describe(job, inputs, record.usage, record.warnings))
        return True

    def set_aside(self, job: Job) -> None:
        for path in job.output_paths if job.keeps_earlier_outputs else ():
            for name, value in self.files(path).items():
                self._aside(name, value).parent.mkdir(parents=True, exist_ok=True)
                (self.folder / name).replace(self._aside(name, value))

    def has_set_aside(self, record: Record) -> bool:
        return bool(record.outputs) and all(self._aside(*output).exists() for output in record.outputs.items())

    def _copy_from_twin(self, job: Job, inputs: dict[str, str]) -> bool:
        """A guide may have done the same work under another name, or a model for another seed."""
        [output], stage = job.output_paths, job.name.partition("/")[0]

        def work(of: Job, digests: dict[str, str]) -> list[Any]:
            return [
                Path(of.name).name,
                of.revision,
                sorted(map(json_digest, of.settings.values())),
                sorted(digests.values()),
            ]

        for twin in (one for name in self.names() if name.startswith(f"{stage}/") for one in self.of(name)):
            for name, value in twin.outputs.items() if work(twin.job, twin.inputs) == work(job, inputs) else ():
                if self.files(name) == {name: value}:
                    log.info("takes a copy of %s", name)
                    self.set_aside(job)
                    with atomic_write(self.folder / output) as aside:
                        shutil.copyfile(self.folder / name, aside)
                    self.store(self.describe(job, inputs, twin.usage, twin.warnings))
                    return True
        return False

    def _aside(self, name: str, sha256: str) -> Path:
        return self.folder / layout.REPLACED / f"{name}.{sha256[:16]}"

    def _path(self, name: str) -> Path:
        return self.folder / layout.RECORDS / f"{name}.json"


class _File(BaseModel):
    format: int
    records: list[Record]
