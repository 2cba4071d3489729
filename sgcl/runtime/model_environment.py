"""The second interpreter: Snakemake needs Python 3.11 or later, and fairseq imports only up to 3.10."""

import hashlib
import logging
import os
import shutil
from contextlib import suppress
from pathlib import Path

from filelock import FileLock
from ruamel.yaml import YAML

from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.runtime.atomic import atomic_write, files_in, read_json, write_json, write_lines

log = logging.getLogger(__name__)
PACKAGE = Path(__file__).resolve().parents[1]
# An environment holds its own path, so it is built in place and marked when whole. The mark lists its files.
_FINISHED = "sgcl-finished"
PACK_MARK = "sgcl-pack.txt"


def interpreter_for(machine: Machine, results: Path | None = None, mirror: Path | None = None) -> Path:
    """Builds the environment if the cache lacks it: from a pack in `mirror`, or with the versions in `results`."""
    if machine.interpreter:
        return Path(machine.interpreter)
    prefix = prefix_for(machine)
    if not is_built(machine):
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not is_built(machine):
                _build(machine, results, mirror)
    return prefix / "bin" / "python"


def provide_environment(machine: Machine, results: Path, mirror: Path | None) -> Path:
    """Like `interpreter_for`, once for a run. It also mends an environment, and notes its versions in `results`."""
    unpack_portable_files(mirror, machine.cache_folder)
    if machine.interpreter:
        return Path(machine.interpreter)
    from sgcl.runtime.environment_building import installed_packages

    prefix = prefix_for(machine)
    if lost := _lost_file(prefix):
        log.warning("the model environment has lost %s, as when old files are purged, so it is built again", lost)
        (prefix / _FINISHED).unlink(missing_ok=True)
    python = interpreter_for(machine, results, mirror)
    if not (versions := _versions_file(machine, results)).exists():
        write_json(versions, installed_packages(prefix)._asdict())
    return python


def is_built(machine: Machine) -> bool:
    return bool(machine.interpreter) or (prefix_for(machine) / _FINISHED).exists()


def prefix_for(machine: Machine) -> Path:
    definition = _definition(machine)
    wanted = YAML(typ="safe").load(definition)
    return machine.cache_folder / "environments" / f"{definition.stem}-{_short_hash(repr(wanted))}"


def place_in_pack(machine: Machine, pack: Path) -> Path:
    return pack / "packages" / prefix_for(machine).name


def copy_portable_files(source: Path, target: Path) -> None:
    """What else `fetch` leaves in the cache, between that and a pack. What the target has stays."""
    # A folder of packages counts as whole once it is there. A model's files count one by one.
    for path in [*filter(Path.is_dir, source.glob("environments/transformers-*")), *files_in(source / "hub")]:
        if path.suffix != ".lock" and not (place := target / path.relative_to(source)).exists():
            with atomic_write(place) as aside:
                (shutil.copytree if path.is_dir() else shutil.copyfile)(path, aside)


def unpack_portable_files(mirror: Path | None, cache: Path) -> None:
    for pack in _packs(mirror):
        copy_portable_files(pack, cache)


def process_variables(cache: Path) -> dict[str, str]:
    """The environment variables of a model step."""
    # Some conda packages come without bytecode, which each step would otherwise compile again.
    dropped = ("PYTHONHOME", "PYTHONDONTWRITEBYTECODE", "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    return {
        # Keeps freed tensors in the process, which spares the kernel from zeroing them again at each step.
        "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
        "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
        # fairseq draws a page of deprecation warnings from its libraries, which would bury a real error.
        "PYTHONWARNINGS": "ignore::UserWarning,ignore::FutureWarning",
        **variables,
        "PYTHONPATH": str(_folder_with_package_alone(cache)),
        "PYTHONNOUSERSITE": "1",
    }


def _definition(machine: Machine) -> Path:
    return bundle.environment_definition(cuda=machine.gpus > 0)


def _versions_file(machine: Machine, results: Path) -> Path:
    """Not in the cache, which may be purged during a training."""
    return results / "fetched" / f"{prefix_for(machine).name}.json"


def _packs(mirror: Path | None) -> list[Path]:
    """A mirror may be a pack, or hold some."""
    return (
        [mark.parent for pattern in (PACK_MARK, f"*/{PACK_MARK}") for mark in sorted(mirror.glob(pattern))]
        if mirror
        else []
    )


def _lost_file(prefix: Path) -> str | None:
    names = (prefix / _FINISHED).read_text(encoding="utf-8").splitlines() if (prefix / _FINISHED).exists() else []
    for name in names:
        # Any other fault may pass, and is no reason to delete what running jobs use.
        try:
            os.lstat(f"{prefix}/{name}")
        except FileNotFoundError:
            return name
    return None


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _folder_with_package_alone(cache: Path) -> Path:
    """The package's real neighbours are built for another Python, and must stay out of sight."""
    folder = cache / "links" / _short_hash(str(PACKAGE))
    folder.mkdir(parents=True, exist_ok=True)
    for target in (PACKAGE, PACKAGE / "runtime/sitecustomize.py"):
        with suppress(FileExistsError):
            (folder / target.name).symlink_to(target)
    return folder


def _build(machine: Machine, results: Path | None, mirror: Path | None) -> None:
    from sgcl.runtime import environment_building as building

    prefix, definition = prefix_for(machine), _definition(machine)
    log.info("building the model environment in %s; this happens once", prefix)
    shutil.rmtree(prefix, ignore_errors=True)
    if packed := [place for pack in _packs(mirror) if (place := place_in_pack(machine, pack)).is_dir()]:
        building.install_from_pack(packed[0], prefix)
    elif results and (versions := _versions_file(machine, results)).exists():
        advice = f"It is to have the versions in {versions.absolute()}; without that file it gets the newest."
        building.install_from_network(definition, prefix, building.Packages(**read_json(versions, advice)), advice)
    else:
        building.install_from_network(definition, prefix)
    names = (Path(folder, name).relative_to(prefix) for folder, _, names in os.walk(prefix) for name in names)
    write_lines(prefix / _FINISHED, [str(name) for name in names if name.suffix != ".pyc"])
