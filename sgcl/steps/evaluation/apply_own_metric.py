"""Score each sentence of one system's translation with a program of the user's."""

from pathlib import Path

from sgcl.corpus.pairs import read_pairs
from sgcl.metrics.own_metrics import own_scores
from sgcl.metrics.summary import read_translations
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.gpus import program_variables


def main(corpus: Path, translation: Path, metric: str, program: Path, gpus: int, cache: Path, output: Path) -> None:
    """Of several references, the program gets the first."""
    pairs = list(read_pairs(corpus))
    translations = read_translations(translation, len(pairs))
    rows = ((pair.source, text, pair.target) for pair, text in zip(pairs, translations, strict=True))
    scores = own_scores(f"evaluation.own_metrics.{metric}", program, rows, program_variables(gpus, cache))
    write_lines(output, map(str, scores.tolist()))
