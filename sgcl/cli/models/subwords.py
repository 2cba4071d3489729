"""`sgcl subwords`: the lines of standard input as a model reads them, or such lines as raw text again."""

import sys
from argparse import Namespace
from collections.abc import Iterator

from sgcl.cli.models.options import Place, place_from
from sgcl.cli.models.translate import input_lines
from sgcl.corpus.subwords.tags import tagged
from sgcl.errors import UserError
from sgcl.export.model import exported_text_files, read_card
from sgcl.results.models import Models
from sgcl.translate.finished_model import open_model
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.text_files import TextFiles


def main(arguments: Namespace) -> int:
    files, side = _text_files(place_from(arguments)), arguments.side
    if arguments.tag and (arguments.undo or side != "source"):
        raise UserError("--tag marks sources, so it goes with neither --undo nor `--side target`")
    if arguments.undo:
        lines: Iterator[str] = map(files.form.decoder(side), input_lines(arguments.encoding))
    else:
        cut, tag = files.form.cutter(side, files.codes(side), files.dictionary(side)), files.known_tag(arguments.tag)
        lines = (tagged(" ".join(cut(line)), tag) for line in input_lines(arguments.encoding))
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
    return 0


def _text_files(place: Place) -> TextFiles:
    if place.is_exported:
        return exported_text_files(place.folder, read_card(place.folder))
    if place.is_model:
        return open_model(place.folder, Models(place.folder, place.machine.cache_folder)).text
    return FinishedRun(place.folder, place.machine.cache_folder).text_files()
