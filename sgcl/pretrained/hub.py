"""Models by their name on Hugging Face. A name is pinned to one commit, whose files then lie in the cache."""

import errno
import re
from collections.abc import Iterator
from contextlib import contextmanager
from fnmatch import fnmatch
from pathlib import Path

from filelock import FileLock

from sgcl.config.start import ENCODER_MODULES, HUB_NAME, PICKLES, SAFETENSORS, SMALL_FILES, is_on_hub, matching
from sgcl.errors import UserError, one_line
from sgcl.runtime.atomic import copy_file, read_json, write_json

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

    def offered(patterns: tuple[str, ...]) -> list[str]:
        return [file for file in listed if any(fnmatch(file, p) and file.count("/") == p.count("/") for p in patterns)]

    if not (large := offered(SAFETENSORS) or offered(PICKLES)) or "config.json" not in listed:
        raise UserError(f"{name} has no weights for transformers: it lacks config.json or model.safetensors")
    for file in [*offered(SMALL_FILES), *(large + offered(ENCODER_MODULES)) * weights]:
        if not (folder / file).exists():
            from huggingface_hub import hf_hub_download

            with FileLock(f"{folder}.lock"):
                if cached := _in_their_cache(name, file, commit):
                    copy_file(cached, folder / file)
                else:
                    with _asking_for(name):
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
        commit, files = _look_up(name, revision)
        if not _COMMIT.fullmatch(commit):
            raise UserError(f"Hugging Face names no commit for {name}")
        for known_as in (commit, revision):
            write_json(note(known_as), {"commit": commit, "files": files})
    return read_json(note(revision), "Delete it.")


def _look_up(name: str, revision: str) -> tuple[str, list[str]]:
    """The commit and its files. Where the hub gives no answer, a snapshot with weights in its own cache does."""
    from huggingface_hub import model_info

    try:
        with _asking_for(name):
            found = model_info(name, revision=revision, timeout=30)
    except UserError:
        config = _in_their_cache(name, "config.json", revision)
        if not (config and matching(config.parent, (*SAFETENSORS, *PICKLES))):
            raise
        return config.parent.name, [str(file.relative_to(config.parent)) for file in config.parent.rglob("*")]
    return str(found.sha), [one.rfilename for one in found.siblings or ()]


def _in_their_cache(name: str, file: str, revision: str) -> Path | None:
    from huggingface_hub import try_to_load_from_cache

    return Path(found) if isinstance(found := try_to_load_from_cache(name, file, revision=revision), str) else None


@contextmanager
def _asking_for(name: str) -> Iterator[None]:
    try:
        yield
    except Exception as error:  # The library's errors share no narrower base.
        raise UserError(_explained(name, error)) from error


def _explained(name: str, error: BaseException) -> str:
    status = getattr(getattr(error, "response", None), "status_code", None)
    if status in (401, 403, 404):
        return (
            f"there is no folder {name}, and Hugging Face does not give a model of that name or revision "
            f"(it answers {status}). A private model needs HF_TOKEN."
        )
    if status:
        trouble = "limits your requests" if status == 429 else "has a fault"
        return f"Hugging Face {trouble} just now (it answers {status} for {name}). Try again later."
    if isinstance(error, OSError) and error.errno in (errno.ENOSPC, errno.EDQUOT, errno.EACCES, errno.EROFS):
        return f"{name} cannot be stored: {error.strerror}. Name another folder in `machine.cache`."
    # The library wraps the cause of a failed download in an error of its own.
    if error.__cause__:
        return _explained(name, error.__cause__)
    return (
        f"{name} is in no cache, and Hugging Face cannot be reached ({one_line(error, 200)}). "
        "Without internet, copy the model's folder here and give its path."
    )
