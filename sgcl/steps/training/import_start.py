"""Turn the model of `model.start_from` into a model's folder, from which every training begins."""

import logging
import shutil
from pathlib import Path

from sgcl.config.start import Start, is_on_hub, kind_of
from sgcl.config.text import SubwordModel, Text
from sgcl.corpus.pairs import read_rows
from sgcl.nmt.devices import Device
from sgcl.nmt.pretrained.importing import import_checkpoint
from sgcl.pretrained import hub
from sgcl.pretrained.checkpoint_files import checkpoint_files
from sgcl.results import layout
from sgcl.results.models import TRANSFORMERS, WEIGHTS, Models
from sgcl.runtime.atomic import atomic_write, copy_file, write_lines

log = logging.getLogger(__name__)


def main(
    start: Start,
    languages: tuple[str, str],
    text: Text,
    subword_model: SubwordModel,
    max_subwords: int,
    cache: Path,
    threads: int,
    output: Path,
    source_codes: Path,
    target_codes: Path,
) -> None:
    Device(0, threads).prepare_torch()
    if any(start.languages or ()):
        log.info("its language tokens are %s", " and ".join(filter(None, start.languages or ())))
    names = layout.both_codes(subword_model)
    with atomic_write(output) as folder:
        (folder / WEIGHTS).mkdir(parents=True)
        if is_on_hub(start.path) or kind_of(Path(start.path)) == "transformers":
            from sgcl.nmt.pretrained.from_transformers import import_transformers_model
            from sgcl.nmt.pretrained.loading import import_transformers

            import_transformers(cache)
            identity = import_transformers_model(hub.folder_of(start.path, cache), start, folder)
        else:
            files = checkpoint_files(start, languages)
            identity = import_checkpoint(files, start.trusted, folder / WEIGHTS)
            for codes, name in zip(files.codes, names, strict=True):
                (_write_codes if start.codes else copy_file)(codes, folder / name)
            if (origin := Path(start.path, TRANSFORMERS)).is_dir():
                shutil.copytree(origin, folder / TRANSFORMERS)
        form = {
            "source": languages[0],
            "target": languages[1],
            "text": text.all_values(),
            "max_subwords": max_subwords,
            "subword_model": subword_model,
        }
        Models(Path(), cache).write_manifest(folder, identity, form)
    for name, target in zip(names, (source_codes, target_codes), strict=True):
        copy_file(output / name, target)


def _write_codes(source: Path, target: Path) -> None:
    """fastBPE's codes are those of subword-nmt, with a count after each merge and without the version."""
    rows = [row.removeprefix("\ufeff").rstrip("\r").split(" ") for row in read_rows(source) if row.strip()]
    header = ["#version: 0.2"] * all(len(row) == 3 for row in rows)
    write_lines(target, [*header, *(" ".join(row[:2]) for row in rows)])
