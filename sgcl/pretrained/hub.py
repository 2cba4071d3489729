"""Models by their name on Hugging Face. A name is pinned to one commit, whose files then lie in the cache."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock

from sgcl.config.start import HUB_NAME, PICKLES, SAFETENSORS, SMALL_FILES, is_on_hub
from sgcl.errors import UserError, one_line
from sgcl.runtime.atomic import read_json, write_json

_COMMIT = re.compile("[0-9a-f]{40}")


def folder_of(place: str, cache: Path) -> Path:
    """`place` is a path, or a pinned name."""
    return cache / "hub" / place.replace("/", "--").replace("@", "/") if is_on_hub(place) else Path(place)


def pinned(place: str, cache: Path) -> str:
    """`name@commit`. Once a name has been looked up, it stays with that commit, so that nothing is retrained."""
    name, revision = _parts(place)
    return f"{name}@{revision if _COMMIT.fullmatch(revision) else _listing(name, revision, cache)['commit']}"


def fetch(place: str, cache: Path, weights: bool) -> Path:
    """The configuration and tokenizer, and perhaps the weights. Pickles are taken only if there are no safetensors."""
    if not is_on_hub(place):
        return Path(place)
    (name, commit), folder = _parts(place), folder_of(place, cache)
    listed = _listing(name, commit, cache)["files"]

    def matching(patterns: tuple[str, ...]) -> list[str]:
        return [file for file in listed if "/" not in file and any(fnmatch(file, pattern) for pattern in patterns)]

    if not (large := matching(SAFETENSORS) or matching(PICKLES)) or "config.json" not in listed:
        raise UserError(f"{name} has no weights for transformers: it lacks config.json or model.safetensors")
    for file in [*matching(SMALL_FILES), *large * weights]:
        if not (folder / file).exists():
            from huggingface_hub import hf_hub_download

            with FileLock(f"{folder}.lock"), _asking_for(name):
                hf_hub_download(name, file, revision=commit, local_dir=folder)
    return folder


def _parts(place: str) -> tuple[str, str]:
    match = HUB_NAME.fullmatch(place)
    assert match
    return match["name"], match["revision"] or "main"


def _listing(name: str, revision: str, cache: Path) -> dict:
    def note(of: str) -> Path:
        return folder_of(f"{name}@{of.replace('/', '--')}.json", cache)

    if not note(revision).exists():
        from huggingface_hub import model_info

        with _asking_for(name):
            found = model_info(name, revision=revision, timeout=30)
        if not _COMMIT.fullmatch(str(found.sha)):
            raise UserError(f"Hugging Face names no commit for {name}")
        for known_as in (str(found.sha), revision):
            write_json(note(known_as), {"commit": found.sha, "files": [one.rfilename for one in found.siblings or ()]})
    return read_json(note(revision), "Delete it.")


@contextmanager
def _asking_for(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The library's errors share no narrower base.
        status = getattr(getattr(error, "response", None), "status_code", None)
        reason = f"it answers {status}" if status else one_line(error, 200)
        raise UserError(
            f"there is no folder {name}, and Hugging Face does not give a model of that name or revision ({reason}). "
            "A private model needs HF_TOKEN. Without internet, copy the model's folder here and give its path."
        ) from error
