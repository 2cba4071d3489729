"""The Snakemake profile that `--profile` names."""

from pathlib import Path
from typing import Any, NamedTuple

from ruamel.yaml import YAML, YAMLError

from sgcl import bundle
from sgcl.errors import UserError, suggestion
from sgcl.runtime.atomic import write_lines
from sgcl.workflow.slurm.site import Site, read_site, refuse_unknown_keys

_LATEST = ".snakemake/profile.txt"


class Profile(NamedTuple):
    folder: Path
    executor: str
    site: Site
    most_threads: int | None


def find_profile(name: str) -> Profile:
    shipped = {folder.name: folder for folder in bundle.PROFILES.iterdir()}
    folder = shipped.get(name, Path(name).absolute())
    # Snakemake prefers `config.v9+.yaml` to `config.yaml`.
    if not (files := sorted(folder.glob("config*.yaml"), key=lambda file: (len(file.name), file.name))):
        raise UserError(f"--profile: '{name}' is not a folder with a config.yaml.{suggestion(name, shipped)}")
    options = _read_options(files[-1])
    resources, executor = _by_name(options.get("default-resources")), options.get("executor") or "local"
    try:
        site = read_site(resources)
        if executor == "slurm":
            refuse_unknown_keys(resources, _by_name(options.get("resources")))
    except UserError as error:
        raise UserError(f"{files[-1]}: {error}") from error
    most_threads = options.get("max-threads") or options.get("cores")
    return Profile(folder, executor, site, most_threads if type(most_threads) is int else None)


def remember_profile(results: Path, profile: Profile) -> None:
    """For the command that `sgcl status` suggests, which must not start a cluster's job on the login node."""
    write_lines(
        results / _LATEST, [profile.folder.name if profile.folder.parent == bundle.PROFILES else str(profile.folder)]
    )


def latest_profile(results: Path) -> str:
    return (
        (results / _LATEST).read_text(encoding="utf-8").removesuffix("\n") if (results / _LATEST).exists() else "local"
    )


def _read_options(file: Path) -> dict[str, Any]:
    try:
        options = YAML(typ="safe").load(file)
    except YAMLError as error:
        raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
    if not isinstance(options, dict):
        raise UserError(f"{file} must hold `option: value` lines")
    return options


def _by_name(resources: Any) -> dict[str, Any]:
    """Snakemake also takes them as `name=value`, alone or in a list."""
    if isinstance(resources, dict) or not resources:
        return resources or {}
    entries = resources if isinstance(resources, list) else [resources]
    return dict(str(entry).partition("=")[::2] for entry in entries)
