"""The folder of a training's checkpoints, named by all that decides its weights.

Snakemake never sees this folder, so it cannot delete it. A needlessly triggered rule finds its training finished.
"""

import hashlib
import json
import logging
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

from sgcl.config.differences import differences
from sgcl.runtime.atomic import write_json
from sgcl.runtime.tables import read_table

log = logging.getLogger(__name__)
IDENTITY = "identity.json"
RECORD = "finished.json"


def digest(blocks: Iterable[bytes]) -> str:
    checksum = hashlib.sha256()
    for block in blocks:
        checksum.update(block)
    return checksum.hexdigest()[:16]


def file_blocks(paths: Iterable[Path]) -> Iterator[bytes]:
    for path in paths:
        with path.open("rb") as file:
            while block := file.read(1 << 20):
                yield block


def text_without_line_numbers(pairs: Path) -> Iterator[bytes]:
    """A title row added to a table moves the numbers, and changes no weight."""
    with pairs.open("rb") as file:
        for row in file:
            yield row.partition(b"\t")[2]


def validation_curve(record: Path) -> list[tuple[int, float]]:
    """The step and BLEU of each validation of the training whose `training.json` is `record`."""
    return [(int(row["step"]), float(row["bleu"])) for row in read_table(record.with_name("validations.tsv"))]


def folder_for(parent: Path, identity: dict[str, Any]) -> Path:
    folder = parent / digest([json.dumps(identity, sort_keys=True).encode()])
    if not (folder / IDENTITY).exists():
        _announce_replacement(parent, identity)
        write_json(folder / IDENTITY, identity)
    return folder


def _announce_replacement(parent: Path, identity: dict[str, Any]) -> None:
    if finished := sorted(parent.glob(f"*/{RECORD}"), key=lambda path: path.stat().st_mtime):
        old = finished[-1].parent
        changes = differences(json.loads((old / IDENTITY).read_text()), identity, absent="default")
        log.info(f"training anew, because of: {'; '.join(changes)}. The earlier model is kept in {old}.")
