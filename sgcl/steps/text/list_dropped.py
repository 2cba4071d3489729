"""List each pair that a cleaning rule drops, and each that a rule would drop if it were on."""

import logging
from collections.abc import Iterator
from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.rules import Cleaner, broken_by_subwords, fingerprint, sample_of
from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import Pair, count_rows, pairs_in, parse_pair, read_rows
from sgcl.corpus.subwords.segmentation import segmenters
from sgcl.errors import UserError
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import as_text, write_table

log = logging.getLogger(__name__)
COLUMNS = ["corpus", "file", "line", "rule", "dropped", "source", "target"]
# A rule that is off is tried with this key and value. Most have a switch of their own name.
_TRIED_AT = {
    "ratio": ("max_ratio", 9.0),
    "script": ("min_script_share", 0.3),
    "subword_ratio": ("max_subword_ratio", 3.0),
}


def main(
    corpus: Path,
    held_out: list[Path],
    protected: list[Path],
    codes: list[Path],
    names: list[str],
    languages: tuple[str, str],
    text: Text,
    cleaning: Cleaning,
    threads: int,
    output: Path,
    origins: Path | None = None,
    dictionaries: list[Path] = [],  # noqa: B006
) -> None:
    off = {rule: _TRIED_AT.get(rule, (rule, True)) for rule in cleaning.rules_off if rule != "overlap"}
    sample = sample_of(corpus, total := count_rows(corpus))
    if "script" in off:
        try:
            Cleaner(languages, text, Cleaning(min_script_share=1), [], [], sample)
        except UserError:
            log.warning("Unicode lacks the script of one of the languages, so the rule `script` is not tried")
            del off["script"]
    strict = cleaning.model_copy(update=dict(off.values()))
    cleaner = Cleaner(languages, text, strict, pairs_in(held_out), pairs_in(protected), sample)
    segment_source, segment_target = segmenters(codes, text, dictionaries)

    def judge(row: str) -> tuple[Pair, list[str], int | None, list[str]]:
        """The rules before `duplicates`, the fingerprint if the pair gets that far, and the rules after it."""
        pair, rules = parse_pair(row), list[str]()
        for found in cleaner.verdicts(pair):
            if isinstance(found, Pair):
                sides = segment_source(found.source), segment_target(found.target)
                rule = broken_by_subwords(*sides, strict, bool(dictionaries))
                return pair, rules, fingerprint(found), [rule] if rule else []
            rules.append(found)
            if found not in off:
                break
        return pair, rules, None, []

    def rows() -> Iterator[dict[str, object]]:
        places, seen = Origins(origins), set[int]()
        for chunk in map_chunks(lambda part: [*map(judge, part)], tracked(read_rows(corpus), "pairs", total), threads):
            for pair, before, mark, after in chunk:
                rules = [*before, *["duplicates"] * (mark in seen), *after]
                if mark is not None:
                    seen.add(mark)
                name = names[places.place(pair.line)[0]]
                file, line, _ = places.place_in_file(pair.line) if origins else ("", pair.line, "")
                dropping = [rule for rule in rules if rule not in off][:1]
                for rule in dropping or dict.fromkeys(rules):
                    cells = name, file, line, rule, len(dropping), as_text(pair.source), as_text(pair.target)
                    yield dict(zip(COLUMNS, cells, strict=True))

    write_table(output, COLUMNS, rows())
