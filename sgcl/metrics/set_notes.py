"""What a reader of scores must know of a set. The closing summary imports this, so it loads no metric."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any


def notes_on_sets(summary: Iterable[Mapping[Any, Any]]) -> Iterator[str]:
    """From the rows of `summary.tsv`: that some of a set is not scored, or that copying its source scores well."""
    first_rows: dict[str, Mapping[Any, Any]] = {}
    for row in summary:
        first_rows.setdefault(row["test_set"], row)
    for name, row in first_rows.items():
        if left_out := int(row["leaked_lines"]):
            scored = int(row["scored_lines"])
            yield f"On {name}, only {scored:,} sentences are scored. The other {left_out:,} were trained on."
        if is_copy_notable(copy := float(row["copy_bleu"]), float(row["bleu"])):
            yield f"On {name}, copying the source scores {copy:.2f} BLEU and {float(row['copy_chrf']):.2f} chrF."


def is_copy_notable(copy_bleu: float, bleu: float) -> bool:
    """Names and punctuation alone give a copy up to about one point."""
    return copy_bleu >= max(1, bleu / 10)
