"""The audit's files. Each is written aside, and none takes its name before all are whole."""

import csv
from collections.abc import Iterator, Sequence
from contextlib import ExitStack

from sgcl.audit.files import AuditFiles
from sgcl.audit.page import Example, choose_examples, render_page
from sgcl.audit.verdicts import Reason, Verdicts
from sgcl.corpus.pairs import Pair, comparable
from sgcl.errors import UserError
from sgcl.runtime.atomic import text_output
from sgcl.runtime.progress import tracked
from sgcl.runtime.tables import as_text

_LABELS = [reason.label for reason in Reason]


def write_audit(files: AuditFiles, verdicts: Sequence[Verdicts], languages: tuple[str, str]) -> None:
    """This reads each corpus once more."""
    examples = []
    with ExitStack() as stack:
        *tables, sources, targets, page = (stack.enter_context(text_output(p)) for p in files)
        rows, shares, slips = (csv.writer(table, delimiter="\t", lineterminator="\n") for table in tables)
        rows.writerow(["corpus", "line", "noise", "keep", "reason", "file", "to_mend"])
        slips.writerow(["corpus", "first_line", "last_line", "offset", "file"])
        for found, shown in zip(verdicts, choose_examples(verdicts), strict=True):
            name, reasons, index = as_text(found.corpus.name), found.reason.tobytes(), -1
            pairs = tracked(found.corpus.read(), f"pairs of {found.corpus.name} written", len(reasons))
            columns = found.noise, found.keep, found.has_difference | (found.rival >= 0)
            for index, (pair, noise, keep, needs_mending) in enumerate(zip(pairs, *columns, strict=False)):
                place, note = found.place(index), _to_mend(found, index, pair) if needs_mending else ""
                verdict = f"{noise:.6f}", int(keep), _LABELS[reasons[index]]
                rows.writerow((name, place.line, *verdict, as_text(place.file), note))
                if keep:
                    sources.write(f"{pair.source}\n")
                    targets.write(f"{pair.target}\n")
                if index in shown:
                    examples.append(Example(shown[index], place, pair, noise, keep, found.suspicion[index], note))
            if index + 1 != len(reasons):
                raise UserError(f"{found.corpus.name} changed while it was being audited.")
            for first, last, offset in found.stretches:
                slips.writerow((name, first.line, last.line, offset, as_text(first.file)))
        shares.writerows([("corpus", "kind", "pairs", "dropped", "estimated_share"), *_share_rows(verdicts)])
        page.write(render_page(verdicts, examples, languages))


def _to_mend(found: Verdicts, index: int, pair: Pair) -> str:
    texts = comparable(pair.source), comparable(pair.target)
    notes = [str(one) for one in found.differences(texts) if one.is_worth_mending and found.has_difference[index]]
    if found.rival[index] >= 0:
        notes.append(f"translated otherwise in {found.place(found.rival[index])}")
    return "; ".join(notes)


def _share_rows(verdicts: Sequence[Verdicts]) -> Iterator[tuple[str, str, int, int, str]]:
    for found in verdicts:
        name, size, shares, dropped = as_text(found.corpus.name), len(found.noise), found.shares, found.dropped
        yield name, "all", size, int(dropped.sum()), f"{found.share:.4f}"
        for reason in list(Reason)[1:]:
            yield name, reason.label, size, int(dropped[reason]), f"{shares[reason]:.4f}"
