"""Installing a conda file's packages: the newest that fit, those of an earlier build, or those of a pack."""

import asyncio
import json
import os
import platform
import re
import shutil
import subprocess
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.metadata import PathDistribution
from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML

from sgcl.errors import UserError
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.conda_settings import certificates, channel_address

# A login node has no GPU to detect, so the solver is told of a driver.
ASSUMED_CUDA_DRIVER = "12.9"
# CTranslate2's wheel needs it.
_OLDEST_GLIBC = (2, 27)
_RETRIES = 5
_QUIETLY = ("--root-user-action=ignore", "--no-warn-script-location")
_EXACT_VERSION = re.compile(r"\w[\w.-]*==[\w.+!]+")
_OWN_PYTHON = "name a Python that has fairseq in `machine.interpreter`"


class Packages(NamedTuple):
    """As conda and pip take them."""

    conda: list[str]
    pip: list[str]


def wanted_packages(definition: Path) -> Packages:
    entries = YAML(typ="safe").load(definition)["dependencies"]
    pip = [name for entry in entries if isinstance(entry, dict) for name in entry["pip"]]
    return Packages([entry for entry in entries if isinstance(entry, str)], pip)


def conda_records(prefix: Path) -> list[dict[str, Any]]:
    return [json.loads(path.read_bytes()) for path in sorted(prefix.glob("conda-meta/*.json"))]


def installed_packages(prefix: Path) -> Packages:
    """With exact versions, and without the addresses, which may hold a token."""
    records = conda_records(prefix)
    of_conda = {Path(file).parent.name for record in records for file in record["files"] if ".dist-info/" in file}
    others = {path.name: path for path in prefix.glob("lib/python*/site-packages/*.dist-info")}
    of_pip = [PathDistribution(others[name]) for name in sorted(others.keys() - of_conda)]
    conda = [f"{record['name']} =={record['version']} {record['build']}" for record in records]
    return Packages(conda, [f"{one.name}=={one.version}" for one in of_pip])


def obstacle_to_building() -> str | None:
    if platform.system() == "Linux" and (processor := platform.machine()) != "x86_64":
        return f"conda-forge has no fairseq for Linux on {processor}. Use an x86-64 machine, or {_OWN_PYTHON}."
    if (glibc := _glibc()) and glibc < _OLDEST_GLIBC:
        return (
            f"the model environment needs glibc {_dotted(_OLDEST_GLIBC)} or later, and this machine has "
            f"{_dotted(glibc)}. Run sgcl in a container, or {_OWN_PYTHON}."
        )
    return None


def install_from_network(definition: Path, prefix: Path, earlier: Packages | None = None, advice: str = "") -> None:
    """`earlier` comes from a results folder. So it may choose versions, but can add no package and name no address."""
    import rattler

    wanted, versions = wanted_packages(definition), earlier or Packages([], [])

    async def install(store: Path) -> None:
        client = rattler.Client.default_client(max_retries=_RETRIES)
        driver = rattler.VirtualPackageOverrides(cuda=rattler.Override.string(ASSUMED_CUDA_DRIVER))
        records = await rattler.solve(
            list(map(channel_address, YAML(typ="safe").load(definition)["channels"])),
            wanted.conda,
            constraints=versions.conda,
            gateway=rattler.Gateway(cache_dir=store / "index", client=client),
            virtual_packages=rattler.VirtualPackage.detect(driver),
        )
        await rattler.install(records, prefix, cache_dir=store, show_progress=False, client=client)

    fix = f"Run the target `fetch` where conda-forge and PyPI can be reached, use `sgcl pack`, or {_OWN_PYTHON}."
    with _building(prefix, f"{advice} {fix}".strip()) as store:
        asyncio.run(install(store))
        write_lines(constraints := prefix / "pip-constraints.txt", filter(_EXACT_VERSION.fullmatch, versions.pip))
        run_pip(prefix, "install", *_QUIETLY, f"--constraint={constraints}", *wanted.pip)


def install_from_pack(pack: Path, prefix: Path) -> None:
    import rattler

    async def install(store: Path) -> None:
        archives = sorted([*pack.glob("*.conda"), *pack.glob("*.tar.bz2")])
        records = [await rattler.RepoDataRecord.from_package_archive(path.absolute()) for path in archives]
        _require_glibc_of(records)
        await rattler.install(records, prefix, cache_dir=store, show_progress=False)

    with _building(prefix, f"Make {pack} again with `sgcl pack`, or {_OWN_PYTHON}.") as store:
        asyncio.run(install(store))
        if wheels := sorted(pack.glob("*.whl")):
            run_pip(prefix, "install", "--no-index", "--no-deps", *_QUIETLY, *map(str, wheels))


def run_pip(prefix: Path, command: str, *words: str) -> None:
    python = str(prefix / "bin" / "python")
    done = subprocess.run([python, "-I", "-m", "pip", command, "--quiet", *words], capture_output=True, text=True)
    if done.returncode:
        raise UserError(f"pip failed: {' '.join(done.stderr.splitlines()[-3:])}")


@contextmanager
def _building(prefix: Path, fix: str) -> Iterator[Path]:
    """Yields a folder for downloaded packages. It outlives only a failed build, so a purge cannot spoil a later one."""
    if obstacle := obstacle_to_building():
        raise UserError(obstacle)
    store, before = prefix.with_name(f".{prefix.name}.packages"), dict(os.environ)
    # rattler reads this variable alone.
    os.environ.update({"SSL_CERT_FILE": path} if (path := certificates()) else {})
    try:
        yield store
    except Exception as error:  # rattler's errors share no narrower base.
        cause = " ".join(str(error).split())
        if "certificate" in cause.lower():
            fix = "Behind a company's proxy, name the file with its certificate in REQUESTS_CA_BUNDLE."
        elif "no space left" in cause.lower() or "quota" in cause.lower():
            fix = "Name a folder with more space in `machine.cache`."
        raise UserError(f"could not build the model environment: {cause}\n{fix}") from error
    finally:
        os.environ.pop("SSL_CERT_FILE", None)
        os.environ.update(before)
    shutil.rmtree(store, ignore_errors=True)


def _require_glibc_of(records: list[Any]) -> None:
    """The solver checked this on the machine that made the pack."""
    from rattler import Version, VersionSpec

    for record in records if (glibc := _glibc()) else []:
        for needed in (one.removeprefix("__glibc ") for one in record.depends if one.startswith("__glibc ")):
            if not VersionSpec(needed).matches(Version(_dotted(glibc))):
                raise UserError(f"{record.file_name} needs glibc {needed}, and this machine has {_dotted(glibc)}.")


def _glibc() -> tuple[int, ...]:
    name, version = platform.libc_ver()
    return tuple(map(int, version.split(".")[:2])) if name == "glibc" else ()


def _dotted(version: tuple[int, ...]) -> str:
    return ".".join(map(str, version))
