"""`sgcl translate`: a raw translation for each raw line of standard input."""

import logging
import sys
from argparse import Namespace
from collections.abc import Callable, Iterable, Iterator
from contextlib import nullcontext
from functools import partial

from sgcl.cli.models.options import Place, place_from
from sgcl.config.evaluation import Evaluation
from sgcl.corpus.pairs import single_spaced
from sgcl.corpus.reading import lines_of
from sgcl.corpus.reading.files import InputFile
from sgcl.errors import UserError
from sgcl.export.combination import combined_translator
from sgcl.export.model import exported_translator, read_card
from sgcl.results.models import Models
from sgcl.runtime.progress import Progress
from sgcl.translate.engine import Engine, Translate, started_engine
from sgcl.translate.finished_model import open_model
from sgcl.translate.finished_run import FinishedRun

log = logging.getLogger(__name__)
# A usual test set fits into one chunk, so it is batched, and thus translated, exactly as in the workflow.
CHUNK_LINES, CHUNK_CHARACTERS = 5_000, 1_000_000


def main(arguments: Namespace) -> int:
    place = place_from(arguments)
    load = _loader(place, arguments)
    is_typed = sys.stdin.isatty()
    chunks = ([single_spaced(line)] for line in sys.stdin) if is_typed else in_chunks(input_lines(arguments.encoding))
    with started_engine(place.machine) as engine:
        translate, progress = load(engine), Progress("lines", None)
        if is_typed:
            log.info("Type a sentence on each line. Ctrl-D ends.")
        for chunk in chunks:
            sys.stdout.buffer.write("".join(f"{line}\n" for line in translate(chunk)).encode())
            sys.stdout.buffer.flush()
            progress.advance(0 if is_typed else len(chunk))
    return 0


def _loader(place: Place, arguments: Namespace) -> Callable[[Engine], Translate]:
    cache, tag = place.machine.cache_folder, arguments.tag
    if not place.is_model:
        run = FinishedRun(place.folder, cache)
        which = run.choose(arguments.system, arguments.seed)
        return run.loader(which, place.evaluation(run.experiment.evaluation), tag)
    if not place.is_exported:
        if arguments.system or arguments.seed is not None:
            raise UserError(f"{place.folder} holds one model, so it takes no --system or --seed")
        return open_model(place.folder, Models(place.folder, cache)).loader(place.evaluation(Evaluation()), tag)
    card = read_card(place.folder)
    if (arguments.system or card.system).lower() != card.system.lower() or arguments.seed not in (None, card.seed):
        raise UserError(f"{place.folder} holds one model: {card.system}, seed {card.seed}")
    if card.system == "mert":
        return partial(combined_translator, place.folder, card, tag)
    return partial(exported_translator, place.folder, card, place.evaluation(Evaluation(beam=card.beam)).beam, tag)


def input_lines(encoding: str) -> Iterator[str]:
    file = InputFile("standard input", lambda: nullcontext(sys.stdin.buffer))
    return lines_of(file, encoding)


def in_chunks(lines: Iterable[str]) -> Iterator[list[str]]:
    chunk: list[str] = []
    characters = 0
    for line in lines:
        chunk.append(line)
        characters += len(line)
        if len(chunk) == CHUNK_LINES or characters >= CHUNK_CHARACTERS:
            yield chunk
            chunk, characters = [], 0
    if chunk:
        yield chunk
