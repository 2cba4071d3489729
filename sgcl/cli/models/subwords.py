"""`sgcl subwords`: the lines of standard input as a model reads them, or such lines as raw text again."""

import sys
from argparse import Namespace
from collections.abc import Iterator
from contextlib import nullcontext

from sgcl.cli.experiments.options import overrides_from
from sgcl.corpus.reading import lines_of
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.subwords.tags import tagged
from sgcl.errors import UserError
from sgcl.translate.finished_run import FinishedRun
from sgcl.translate.place import Place, place_of
from sgcl.translate.text_files import TextFiles


def main(arguments: Namespace) -> int:
    files, side = _text_files(place_of(arguments.experiment, overrides_from(arguments))), arguments.side
    given = lines_of(InputFile("standard input", lambda: nullcontext(sys.stdin.buffer)), arguments.encoding)
    if arguments.tag and (arguments.undo or side != "source"):
        raise UserError("--tag marks sources, so it goes with neither --undo nor `--side target`")
    if arguments.undo:
        lines: Iterator[str] = map(files.form.decoder(side), given)
    else:
        cut, tag = files.form.cutter(side, files.codes(side), files.dictionary(side)), files.known_tag(arguments.tag)
        lines = (tagged(" ".join(cut(line)), tag) for line in given)
    sys.stdout.buffer.writelines(f"{line}\n".encode() for line in lines)
    sys.stdout.buffer.flush()
    return 0


def _text_files(place: Place) -> TextFiles:
    if place.is_model:
        return place.model(None, None).text
    return FinishedRun(place.folder, place.machine.cache_folder).text_files()
