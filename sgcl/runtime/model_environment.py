"""The second interpreter: Snakemake needs Python 3.11 or later, and fairseq imports only up to 3.10."""

import asyncio
import hashlib
import logging
import os
import shutil
import subprocess
from pathlib import Path

from filelock import FileLock
from ruamel.yaml import YAML

from sgcl import bundle
from sgcl.config.machine import Machine
from sgcl.errors import UserError

log = logging.getLogger(__name__)
PACKAGE = Path(__file__).resolve().parents[1]
# A login node has no GPU to detect, so the solver is told of a driver.
ASSUMED_CUDA_DRIVER = "12.9"
# An environment holds its own path, so it is built in place and marked when whole.
_FINISHED = "sgcl-finished"


def interpreter_for(machine: Machine) -> Path:
    if machine.interpreter:
        return Path(machine.interpreter)
    return ensure_environment(bundle.environment_definition(cuda=machine.gpus > 0), machine.cache_folder)


def is_built(machine: Machine) -> bool:
    prefix = _prefix(bundle.environment_definition(cuda=machine.gpus > 0), machine.cache_folder)
    return bool(machine.interpreter) or (prefix / _FINISHED).exists()


def ensure_environment(definition: Path, cache: Path) -> Path:
    """Return the interpreter of the conda file `definition`, and build it first if the cache lacks it."""
    wanted = YAML(typ="safe").load(definition)
    prefix = _prefix(definition, cache)
    finished = prefix / _FINISHED
    if not finished.exists():
        prefix.parent.mkdir(parents=True, exist_ok=True)
        with FileLock(f"{prefix}.lock"):
            if not finished.exists():
                log.info("building the model environment in %s; this happens once", prefix)
                shutil.rmtree(prefix, ignore_errors=True)
                _build(wanted["channels"], wanted["dependencies"], prefix, cache / "packages")
                finished.touch()
    return prefix / "bin" / "python"


def process_variables(cache: Path) -> dict[str, str]:
    """The environment variables of a model step."""
    # Some conda packages come without bytecode, which each step would otherwise compile again.
    dropped = ("PYTHONHOME", "PYTHONDONTWRITEBYTECODE")
    variables = {name: value for name, value in os.environ.items() if name not in dropped}
    return {
        # Keeps freed tensors in the process, which spares the kernel from zeroing them again at each step.
        "MALLOC_MMAP_THRESHOLD_": str(1 << 30),
        "MALLOC_TRIM_THRESHOLD_": str(1 << 32),
        # Each batch has other shapes, so the default of 1,024 cached bfloat16 kernels mostly takes up memory.
        "ONEDNN_PRIMITIVE_CACHE_CAPACITY": "256",
        # fairseq draws a page of deprecation warnings from its libraries, which would bury a real error.
        "PYTHONWARNINGS": "ignore::UserWarning,ignore::FutureWarning",
        **variables,
        "PYTHONPATH": str(_folder_with_package_alone(cache)),
        "PYTHONNOUSERSITE": "1",
        # fairseq pickles its settings into checkpoints. Steps load only the workflow's, and users' own guides.
        "TORCH_FORCE_NO_WEIGHTS_ONLY_LOAD": "1",
    }


def _prefix(definition: Path, cache: Path) -> Path:
    wanted = YAML(typ="safe").load(definition)
    return cache / "environments" / f"{definition.stem}-{_short_hash(repr(wanted))}"


def _short_hash(text: str) -> str:
    return hashlib.sha256(text.encode()).hexdigest()[:12]


def _folder_with_package_alone(cache: Path) -> Path:
    """The package's real neighbours are built for another Python, and must stay out of sight."""
    link = cache / "links" / _short_hash(str(PACKAGE)) / PACKAGE.name
    link.parent.mkdir(parents=True, exist_ok=True)
    with FileLock(link.parent / "lock"):
        if not link.is_symlink():
            link.symlink_to(PACKAGE)
    return link.parent


def _build(channels: list[str], dependencies: list, prefix: Path, package_cache: Path) -> None:
    import rattler

    conda_packages = [entry for entry in dependencies if isinstance(entry, str)]
    pip_packages = [name for entry in dependencies if isinstance(entry, dict) for name in entry["pip"]]

    async def install() -> None:
        driver = rattler.VirtualPackageOverrides(cuda=rattler.Override.string(ASSUMED_CUDA_DRIVER))
        records = await rattler.solve(
            channels,
            conda_packages,
            gateway=rattler.Gateway(cache_dir=package_cache / "index"),
            virtual_packages=rattler.VirtualPackage.detect(driver),
        )
        await rattler.install(records, prefix, cache_dir=package_cache, show_progress=False)

    try:
        asyncio.run(install())
        pip = [
            str(prefix / "bin" / "python"),
            "-I",
            "-m",
            "pip",
            "install",
            "--quiet",
            "--root-user-action=ignore",
        ]
        subprocess.run([*pip, "--no-warn-script-location", *pip_packages], check=True)
    except Exception as error:  # rattler's errors share no narrower base.
        raise UserError(
            f"could not build the model environment: {error}\n"
            "Run the target `fetch` where conda-forge and PyPI can be reached, "
            "or name a Python that has fairseq in `machine.interpreter`."
        ) from error
