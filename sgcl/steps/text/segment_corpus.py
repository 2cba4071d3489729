"""Apply BPE to the training pairs, drop those that are then too long or too uneven, and count all drops."""

import logging
from collections import Counter
from itertools import chain
from pathlib import Path

from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.rules import SUBWORD_RULES, UNKNOWN_RULE, WORD_RULES, broken_by_subwords, require_pairs
from sgcl.corpus.cleaning.warnings import EXAMPLES, large_drop_warnings
from sgcl.corpus.origins import line_namer
from sgcl.corpus.pairs import Pair, count_rows, format_pair, parse_pair, read_rows
from sgcl.corpus.subwords.pretrained_targets import changed_characters
from sgcl.corpus.subwords.segmentation import segmenters
from sgcl.corpus.subwords.tags import tag_of_line, tagged
from sgcl.corpus.tokenization.markers import joined
from sgcl.runtime.atomic import read_json, text_output
from sgcl.runtime.parallel import map_chunks
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import write_table
from sgcl.wording import counted

log = logging.getLogger(__name__)


def main(
    corpus: Path,
    codes: list[Path],
    counts: Path,
    text: Text,
    cleaning: Cleaning,
    threads: int,
    output: Path,
    table: Path,
    tags: list[str | None] = [],  # noqa: B006
    origins: Path | None = None,
    dictionaries: list[Path] = [],  # noqa: B006
    rules_off: list[str] = [],  # noqa: B006
    read_from: Path | None = None,
) -> None:
    segment_source, segment_target = segmenters(codes, text, dictionaries)
    tag_of = tag_of_line(tags, origins)

    own_rules = (*SUBWORD_RULES, *[UNKNOWN_RULE] * bool(dictionaries))

    def segment(rows: list[str]) -> tuple[str, list[tuple[str, Pair]], list[list[str]]]:
        kept, broken_rules, changes = [], [], []
        for pair in map(parse_pair, rows):
            source, target = segment_source(pair.source), segment_target(pair.target)
            if rule := broken_by_subwords(source, target, cleaning, bool(dictionaries)):
                broken_rules.append((rule, pair))
            else:
                subwords = Pair(pair.line, tagged(" ".join(source), tag_of(pair.line)), " ".join(target))
                kept.append(format_pair(subwords) + "\n")
                if dictionaries and text.pieces:
                    changes.append(changed_characters(joined(pair.target, text.tokenize), target))
        return "".join(kept), broken_rules, list(filter(None, changes))

    earlier = read_json(counts)
    read, drops = earlier["read"], Counter(earlier["drops"] | dict.fromkeys(own_rules, 0))
    examples: dict[str, list[Pair]] = {rule: [] for rule in own_rules}
    changed_targets, changed = 0, Counter[str]()
    with text_output(output) as file:
        rows = tracked(read_rows(corpus), "pairs", count_rows(corpus))
        for kept, broken_rules, changes in map_chunks(segment, rows, threads):
            file.write(kept)
            changed_targets += len(changes)
            changed.update(chain.from_iterable(changes))
            for rule, pair in broken_rules:
                drops[rule] += 1
                examples[rule] = [*examples[rule], pair][:EXAMPLES]
    if changed:
        shown = ", ".join(f"{character} in {count:,}" for character, count in changed.most_common(10))
        log.warning(f"the subwords of `model.start_from` change {counted(changed_targets, 'target')}: {shown}")
    own_drops = {rule: drops[rule] for rule in own_rules}
    for warning in large_drop_warnings(read, own_drops, examples, line_namer(read_from)):
        log.warning(warning)
    require_pairs(read, drops)
    rules = [
        {"step": rule, "pairs": drops[rule], "state": "off" if rule in rules_off else "on"}
        for rule in (*WORD_RULES, *own_rules)
    ]
    left = read - drops.total()
    write_table(table, list(rules[0]), [{"step": "read", "pairs": read}, *rules, {"step": "kept", "pairs": left}])
    if drops.total() - drops["held_out"] > read / 4:
        rule, pairs = drops.most_common(1)[0]
        log.warning(f"cleaning kept {left:,} of {read:,} pairs; `{rule}` dropped {pairs:,}. See {table}.")
