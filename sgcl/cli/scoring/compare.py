"""`sgcl compare`: BLEU, chrF and both significance tests, for any translation files."""

import json
import logging
from argparse import Namespace
from pathlib import Path

from tabulate import tabulate

from sgcl.cli.scoring.language_option import fault_of_language
from sgcl.corpus.reading.lines import in_step
from sgcl.corpus.reading.scored_lines import read_test_set
from sgcl.errors import UserError
from sgcl.metrics.scorer import Scorer, bleu_from_statistics
from sgcl.metrics.significance import paired_bootstrap, sign_test
from sgcl.runtime.tables import shown_p_value

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    if fault := fault_of_language(arguments.lang or "en"):
        log.warning("%s", fault)
    files = [arguments.baseline, *arguments.systems]
    lines = _read_aligned([*arguments.ref, *files], arguments.encoding)
    references = list(zip(*(lines[file] for file in arguments.ref), strict=True))
    scorer = Scorer(arguments.lang or "en", arguments.lowercase)
    counts = [scorer.statistics(lines[file], references) for file in files]
    rows = [
        {
            "translation": str(file),
            "bleu": bleu_from_statistics(counts[place].sum(axis=0)),
            "chrf": scorer.chrf(lines[file], references),
            "p_sign": sign_test(counts[0], counts[place]) if place else None,
            "p_bootstrap": paired_bootstrap(counts[0], counts[place]) if place else None,
        }
        for place, file in enumerate(files)
    ]
    signature = scorer.signature(len(arguments.ref))
    rows = [row | {"signature": signature} for row in rows]
    print(json.dumps(rows, indent=2) if arguments.json else "\n".join([_table(rows), "", *signature.split()]))
    return 0


def _read_aligned(files: list[Path], encoding: str) -> dict[Path, list[str]]:
    """Reads each file only once, since it may be a pipe. The first file is a reference."""
    lines = {file: read_test_set(file, encoding) for file in dict.fromkeys(files)}
    if not any(lines[files[0]]):
        raise UserError(f"{files[0]} holds no text")
    count = sum(1 for _ in in_step(list(lines), lines.values()))
    return {file: own[:count] for file, own in lines.items()}


def _table(rows: list[dict]) -> str:
    cells = [
        [
            row["translation"],
            f"{row['bleu']:.2f}",
            "" if row is rows[0] else f"{row['bleu'] - rows[0]['bleu']:+.2f}",
            f"{row['chrf']:.2f}",
            *("" if row[test] is None else shown_p_value(row[test]) for test in ("p_sign", "p_bootstrap")),
        ]
        for row in rows
    ]
    headings = ["translation", "BLEU", "difference", "chrF", "p (sign)", "p (bootstrap)"]
    return tabulate(cells, headings, disable_numparse=True, colalign=["left"] + ["right"] * 5)
