"""Where the parts of a fairseq model lie: in one of sgcl's folders, or beside a user's checkpoint."""

from pathlib import Path
from typing import Any, NamedTuple

from pydantic import ValidationError

from sgcl.config.start import Start, kind_of
from sgcl.corpus.text_form import TextForm
from sgcl.errors import UserError
from sgcl.migrations.stored import migrated_card, migrated_manifest
from sgcl.pretrained.checkpoint_settings import architecture_of
from sgcl.results import layout
from sgcl.results.models import MANIFEST, WEIGHTS
from sgcl.runtime.atomic import read_json


class CheckpointFiles(NamedTuple):
    checkpoint: Path
    architecture: dict[str, Any]
    dictionaries: list[Path]
    codes: list[Path]
    form: TextForm | None = None
    """Only a model of sgcl says how its text was prepared."""
    sha256: dict[str, str] = {}  # noqa: RUF012


def checkpoint_files(start: Start, languages: tuple[str, str]) -> CheckpointFiles:
    path = Path(start.path)
    return _beside(path, start, languages) if kind_of(path) == "fairseq" else _in_folder(path)


def _beside(path: Path, start: Start, languages: tuple[str, str]) -> CheckpointFiles:
    architecture = architecture_of(path)
    if not (codes := start.codes or start.sentencepiece):
        raise UserError("a fairseq checkpoint needs its subwords: {path: FILE, codes: FILE}, or `sentencepiece: FILE`")
    dictionaries = []
    for side, language in zip(("source", "target"), languages, strict=True):
        names = dict.fromkeys([f"dict.{architecture.get(f'{side}_lang', language)}.txt", f"dict.{language}.txt"])
        if not (found := [file for name in [*names, "dict.txt"] if (file := path.with_name(name)).is_file()]):
            raise UserError(f"{path} needs its dictionary {next(iter(names))} beside it")
        dictionaries.append(found[0])
    return CheckpointFiles(path, architecture, dictionaries, [Path(codes)] * 2)


def _in_folder(folder: Path) -> CheckpointFiles:
    is_export = kind_of(folder) == "export"
    checkpoint = folder / ("fairseq/model.pt" if is_export else f"{WEIGHTS}/best-1.pt")
    stored = read_json(path := folder / ("model.json" if is_export else MANIFEST))
    try:
        stored = migrated_card(folder, stored) if is_export else migrated_manifest(stored)
        form, sha256 = TextForm.model_validate(stored if is_export else stored["text_form"]), stored["sha256"]
    except (ValidationError, KeyError, TypeError) as error:
        raise UserError(f"{path} does not describe a model of this sgcl that translates raw text") from error
    dictionaries = [checkpoint.with_name(f"dict.{side}.txt") for side in ("source", "target")]
    codes = [folder / name for name in layout.both_codes(form.subword_model)]
    if missing := [file for file in (checkpoint, *dictionaries, *codes) if not file.is_file()]:
        raise UserError(f"{missing[0]} is missing")
    return CheckpointFiles(checkpoint, architecture_of(checkpoint), dictionaries, codes, form, sha256)
