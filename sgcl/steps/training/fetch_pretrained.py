"""Bring a model from Hugging Face into the cache that experiments share."""

from pathlib import Path

from sgcl.pretrained import hub
from sgcl.runtime.atomic import write_json


def main(name: str, cache: Path, output: Path) -> None:
    folder = hub.fetch(hub.pinned(name, cache), cache, weights=True)
    write_json(output, {"model": name, "bytes": sum(file.stat().st_size for file in folder.glob("*.*"))})
