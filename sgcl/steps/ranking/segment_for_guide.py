"""Cut the kept training sources into the subwords of the user's own model."""

from collections.abc import Callable
from pathlib import Path

from sgcl.config.systems.guides import Guide
from sgcl.config.text import LONGEST_INPUT, Text
from sgcl.corpus.pairs import Pair, comparable, format_pair, parse_pair, plain_spaced, rows_of_lines
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.corpus.subwords.segmentation import in_parts, segmenter
from sgcl.corpus.tokenization.tokenizer import tokenizer
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked


def main(corpus: Path, binarized: Path, guide: Guide, language: str, text: Text, threads: int, output: Path) -> None:
    cut = _cutter(guide, language, text)

    def segmented(rows: list[str]) -> str:
        pairs = (Pair(pair.line, cut(pair.source), "") for pair in map(parse_pair, rows))
        return "".join(format_pair(pair) + "\n" for pair in pairs)

    lines = kept_lines(binarized)
    with text_output(output) as file:
        file.writelines(map_chunks(segmented, tracked(rows_of_lines(corpus, lines), "pairs", len(lines)), threads))


def _cutter(guide: Guide, language: str, text: Text) -> Callable[[str], str]:
    # A model of transformers has its own tokenizer.
    if guide.transformers:
        return comparable
    segment = _by_pieces(guide.sentencepiece) if guide.sentencepiece else _by_codes(str(guide.codes), language, text)
    return lambda sentence: in_parts(segment(sentence), LONGEST_INPUT, text)


def _by_pieces(model: str) -> Callable[[str], list[str]]:
    from sentencepiece import SentencePieceProcessor

    try:
        processor = SentencePieceProcessor(model_file=model)
    except (OSError, RuntimeError) as error:
        raise UserError(f"{model} is not a SentencePiece model ({error})") from error
    return lambda sentence: processor.encode(comparable(sentence), out_type=str)


def _by_codes(codes: str, language: str, text: Text) -> Callable[[str], list[str]]:
    try:
        segment = segmenter(Path(codes), text)
    except (SystemExit, ValueError) as error:
        raise UserError(f"{codes} is not a file of subword-nmt codes, in UTF-8 with two symbols on a line") from error
    tokenize = tokenizer(language, text)
    # Its vocabulary may have no word for a no-break space.
    return lambda sentence: segment(tokenize(plain_spaced(sentence)))
