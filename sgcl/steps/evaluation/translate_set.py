"""Translate a validation or test set with one system, into plain text with a line for each sentence."""

from collections.abc import Sequence
from pathlib import Path

from sgcl.config.decoding import Decoding
from sgcl.config.evaluation import Evaluation
from sgcl.config.machine import Machine
from sgcl.config.text import Text
from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.segmentation import plain_text_writer
from sgcl.corpus.text_form import TextForm
from sgcl.runtime.atomic import read_json, write_json, write_lines
from sgcl.runtime.checksums import sha256_of
from sgcl.runtime.model_process import ModelProcess
from sgcl.translate.lines import Search
from sgcl.translate.searches import Checkpoints, nearest_engine
from sgcl.translate.sets import SetTranslator, set_translator


def main(
    corpus: Path,
    weights: Path,
    language: str,
    text: Text,
    evaluation: Evaluation,
    machine: Machine,
    gpus: int,
    threads: int,
    output: Path,
    text_form: TextForm | None = None,
    raw: Path | None = None,
    codes: Path | None = None,
    decoding: Path | None = None,
    tuned: Path | None = None,
) -> None:
    """`corpus` has the sources as subwords, which is all that `evaluation.bare` needs.

    The job of the validation set may have to write `tuned`, which those of the test sets then read as `decoding`.
    """
    sources, checkpoints = [pair.source for pair in read_pairs(corpus)], Checkpoints.of(weights, evaluation)
    if text_form and raw and codes:
        translate = set_translator(raw, corpus, text_form, codes, weights)
    else:
        translate = _bare_translator(sources, language, text)
    with nearest_engine(ModelProcess(machine, gpus, threads), checkpoints.needs_fairseq) as engine:
        if tuned and raw:
            from sgcl.metrics.scorer import Scorer
            from sgcl.translate.tuning import Tuner

            references = [pair.references for pair in read_pairs(raw)]
            tuner = Tuner(checkpoints, engine, translate, references, Scorer(language, text.lowercase))
            lines = tuner.lines(chosen := tuner.tuned(evaluation, Decoding()))
            write_json(tuned, chosen.model_dump() | {"checkpoint": sha256_of(checkpoints.files[0])})
        else:
            search = checkpoints.search(Decoding(**read_json(decoding)) if decoding else Decoding(), engine)
            lines = translate(search, range(len(sources)))
    write_lines(output, lines)


def _bare_translator(sources: list[str], language: str, text: Text) -> SetTranslator:
    plain = plain_text_writer(language, text)

    def translate(search: Search, numbers: Sequence[int]) -> list[str]:
        return [plain(subwords) for (subwords, _), *_ in search([sources[number] for number in numbers], [])]

    return translate
