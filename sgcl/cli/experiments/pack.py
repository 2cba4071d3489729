"""`sgcl pack`: the downloads and the model environment, for a site without internet."""

import shutil
from argparse import Namespace
from pathlib import Path
from tempfile import TemporaryDirectory

from sgcl.cli.experiments import run
from sgcl.cli.experiments.options import plan_from
from sgcl.corpus.download import RemoteFile, fetch, fetch_any
from sgcl.errors import UserError
from sgcl.plan.plan import Plan
from sgcl.plan.sources import downloads
from sgcl.runtime.atomic import atomic_write, copy_file, files_in, remove, write_lines
from sgcl.runtime.environment_building import conda_records, installed_packages, run_pip
from sgcl.runtime.model_environment import PACK_MARK, copy_portable_files, place_in_pack, prefix_for


def main(arguments: Namespace) -> int:
    plan, folder = plan_from(arguments), arguments.folder.absolute()
    if folder.resolve() == plan.experiment.machine.cache_folder.resolve() or folder.is_file():
        raise UserError(f"{folder} cannot take the pack. Name a folder of its own.")
    fetching = {"targets": ["fetch"], "profile": "local", "cores": None, "dry_run": False}
    if status := run.main(Namespace(**vars(arguments), **fetching)):
        return status
    write_pack(plan, folder)
    size = sum(file.lstat().st_size for file in files_in(folder))
    print(f"Pack: {folder} ({size / 1e6:,.0f} MB). Copy it to the site, and name it there with --mirror.")
    return 0


def write_pack(plan: Plan, pack: Path) -> None:
    """From the cache, which `fetch` has filled. One folder can hold the packs of several experiments."""
    machine = plan.experiment.machine
    _copy_downloads(plan, pack)
    copy_portable_files(machine.cache_folder, pack)
    if not machine.interpreter:
        _pack_environment(prefix_for(machine), place_in_pack(machine, pack))
    write_lines(pack / PACK_MARK, ["`sgcl pack` made this folder. Name it with --mirror."])


def _copy_downloads(plan: Plan, pack: Path) -> None:
    """An empty cache, with the real one as its mirror, gets links to just the files that are used."""
    data, fetched = plan.experiment.data, plan.experiment.machine.cache_folder / "downloads"
    with TemporaryDirectory() as scratch:
        used = Path(scratch)
        for name, corpus in downloads(plan).items():
            if name in data.downloads:
                fetch(data.downloads[name], used, fetched)
            elif corpus.sacrebleu:
                from sgcl.corpus.sacrebleu_sets import read_set

                read_set(corpus.sacrebleu, data.source, data.target, used, fetched)
        for file in files_in(used / "downloads"):
            copy_file(file, pack / file.relative_to(used))


def _pack_environment(prefix: Path, place: Path) -> None:
    """An environment holds its own path, so its packages travel and it is built again."""
    # What has arrived here outlives a failure.
    fetched = place.with_name(f".{place.name}.downloads")
    with atomic_write(place) as aside:
        aside.mkdir()
        for record in conda_records(prefix):
            remote = RemoteFile(record["url"], "sha256", record["sha256"])
            archive = fetch_any([remote], fetched, place if place.is_dir() else None)
            shutil.copyfile(archive, aside / remote.name)
        if of_pip := installed_packages(prefix).pip:
            run_pip(prefix, "wheel", "--no-deps", f"--wheel-dir={aside}", *of_pip)
    remove(fetched)
