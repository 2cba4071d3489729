"""What cleaning dropped, and what the test sets share with training."""

import numpy as np

from sgcl.config.data import HELD_OUT
from sgcl.corpus.pairs import Pair, read_pairs
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.report.parts import Column, Section, Table
from sgcl.report.results import Results
from sgcl.report.samples import LineNumbers, clipped, draw, last_line, pairs_at
from sgcl.results import layout
from sgcl.wording import listed

_SAMPLE = 100
_RULES = {
    "read": "In the corpus as given",
    "held_out": "Drawn for validation or test",
    "shares_held_out": "Shares a sentence with a drawn pair",
    "overlap": "Shares a sentence with a validation or test set",
    "empty": "A side is empty",
    "placeholders": "A side is a placeholder",
    "markup": "Holds markup",
    "copies": "The target is the source",
    "addresses": "Holds a web or mail address",
    "length": "Too few or too many words",
    "ratio": "The sides differ too much in words",
    "script": "Too little of the language's script",
    "language": "In another language",
    "duplicates": "Repeats an earlier pair",
    "subword_length": "Too many subwords",
    "subword_ratio": "The sides differ too much in subwords",
    "unknown_subwords": "The pretrained model cannot write the target",
    "kept": "Trained on",
}
_COLUMNS = [
    Column("step", "Rule"),
    Column("meaning", "Meaning"),
    Column("pairs", "Pairs", ",d"),
    Column("percent", "%", ".2f"),
]
_AUDIT_COLUMNS = [
    Column("corpus", "Corpus"),
    Column("kind", "Kind of noise"),
    Column("percent", "Estimated share (%)", ".1f"),
    Column("dropped", "Pairs beyond the cut", ",d"),
]
_OVERLAP_COLUMNS = [
    Column("set", "Set"),
    Column("sentences", "Sentences", ",d"),
    Column("in_corpus", "Also in the corpus", ",d"),
    Column("in_training", "Also trained on", ",d"),
    Column("near_copies", "Near copies trained on", ",d"),
]


def section(results: Results) -> Section | None:
    if not results.has("cleaning.tsv"):
        return None
    counts = results.table("cleaning.tsv").set_index("step")["pairs"]
    rows = [
        {"step": step, "meaning": _RULES.get(step), "pairs": pairs, "percent": 100 * pairs / counts["read"]}
        for step, pairs in counts.items()
        if pairs
    ]
    note = "A pair counts for the first rule that it breaks. Rules that dropped nothing are left out."
    if off := results.experiment.cleaning.rules_off:
        note += f" These rules are off, so no pair was checked by them: {listed(off)}."
    section = Section("Cleaning", [Table("cleaning", "What cleaning dropped", _COLUMNS, rows, note)])
    if counts["kept"] < counts["read"] and (dropped := _dropped(results)):
        data, lines = results.experiment.data, LineNumbers(results, "train")
        columns = [
            *lines.columns,
            Column("source", "Source", language=data.source),
            Column("target", "Target", language=data.target),
        ]
        sample = [
            lines.cells(one.line) | {"source": clipped(one.source), "target": clipped(one.target)} for one in dropped
        ]
        title = "A sample of the dropped pairs"
        section.parts.append(Table("dropped", title, columns, sample, lines.note, folded=True, searchable=True))
    if results.has(layout.AUDIT_SHARES):
        shares = results.table(layout.AUDIT_SHARES).query("kind == 'all' or dropped > 0")
        found = shares.assign(percent=100 * shares["estimated_share"]).to_dict("records")
        note = f"Of the pairs as given, before the rules above. {layout.AUDIT_PAGE} has the scores and examples."
        section.parts.append(Table("audit", "What the audit found", _AUDIT_COLUMNS, found, note))
    if results.has("overlap.tsv"):
        overlap = results.table("overlap.tsv").to_dict("records")
        note = "A sentence that was trained on is not scored. A near copy differs in one word, and is scored."
        section.parts.append(Table("overlap", "Overlap with the training corpus", _OVERLAP_COLUMNS, overlap, note))
    return section


def _dropped(results: Results) -> list[Pair]:
    corpus = results.folder / layout.corpus("train")
    if not (results.has(layout.corpus("train")) and results.has(layout.BINARIZED)):
        return []
    data = results.experiment.data
    dropped = np.ones(last_line(corpus) + 1, bool)
    dropped[0] = dropped[kept_lines(results.folder / layout.BINARIZED)] = False
    # Held-out pairs were not dropped for a fault, so no examples of them are shown.
    for name in [HELD_OUT] * bool(data.held_out_test_pairs) + ["valid"] * (not data.valid and not data.synthetic):
        if results.has(layout.corpus(name)):
            dropped[[pair.line for pair in read_pairs(results.folder / layout.corpus(name))]] = False
    # A line that is no pair, such as a table's header, is not found.
    return list(pairs_at(corpus, draw(np.flatnonzero(dropped), _SAMPLE)).values())
