"""The audit's files. Each is written aside, and none takes its name before all are whole."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

import numpy as np

from sgcl.audit.files import AuditFiles
from sgcl.audit.page import Example, choose_examples, render_page
from sgcl.audit.verdicts import RawCorpus, Reason, Verdicts
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output

_LABELS = [reason.label for reason in Reason]


def write_audit(
    files: AuditFiles, corpora: Sequence[RawCorpus], verdicts: Sequence[Verdicts], languages: tuple[str, str]
) -> None:
    """This reads each corpus once more."""
    examples, stretches = [], []
    with ExitStack() as stack:
        *tables, sources, targets, page = (stack.enter_context(text_output(p)) for p in files)
        rows, shares, slips = (csv.writer(table, delimiter="\t", lineterminator="\n") for table in tables)
        rows.writerow(["corpus", "line", "noise", "keep", "reason"])
        for corpus, found, shown in zip(corpora, verdicts, choose_examples(verdicts), strict=True):
            lines = {index: 0 for slip in found.slips for index in (slip.first, slip.last)}
            reasons, index = found.reason.tobytes(), -1
            for index, (pair, noise, keep) in enumerate(zip(corpus.read(), found.noise, found.keep, strict=False)):
                rows.writerow((corpus.name, pair.line, f"{noise:.6f}", int(keep), _LABELS[reasons[index]]))
                if keep:
                    sources.write(f"{pair.source}\n")
                    targets.write(f"{pair.target}\n")
                if index in shown:
                    examples.append(Example(corpus.name, pair, noise, keep, _LABELS[found.suspicion[index]]))
                if index in lines:
                    lines[index] = pair.line
            if index + 1 != len(reasons):
                raise UserError(f"{corpus.name} changed while it was being audited.")
            stretches += [(corpus.name, lines[slip.first], lines[slip.last], slip.offset) for slip in found.slips]
        shares.writerows([("corpus", "kind", "pairs", "dropped", "estimated_share"), *_share_rows(verdicts)])
        slips.writerows([("corpus", "first_line", "last_line", "offset"), *stretches])
        page.write(render_page(verdicts, stretches, examples, languages))


def _share_rows(verdicts: Sequence[Verdicts]) -> Iterator[tuple[str, str, int, int, str]]:
    for found in verdicts:
        size, shares, dropped = len(found.noise), found.shares, found.dropped
        yield found.name, "all", size, int(np.sum(dropped)), f"{found.share:.4f}"
        for reason in list(Reason)[1:]:
            yield found.name, reason.label, size, int(dropped[reason]), f"{shares[reason]:.4f}"
