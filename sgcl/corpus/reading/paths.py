"""From the paths on a command line to corpora."""

from collections.abc import Sequence
from contextlib import ExitStack
from itertools import islice
from pathlib import Path

from sgcl.config.corpus import Corpus
from sgcl.config.file_names import format_of
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.corpus.reading.locating import locate_parts
from sgcl.corpus.reading.sides import holds_both_sides
from sgcl.errors import UserError


def corpora_of_paths(paths: Sequence[str], languages: tuple[str, str], encoding: str = "utf-8") -> list[Corpus]:
    """A path whose files hold both sides is a corpus by itself. Any other is a source, and the next its target."""
    corpora, rest = [], list(paths)
    while rest:
        whole = Corpus(file=(path := rest.pop(0)), encoding=encoding)
        if _has_both_sides(whole, may_have_partner=bool(rest)):
            corpora.append(whole)
            continue
        if not rest:
            raise UserError(f"{path} has no partner. Give a source and a target file, or a file with both sides.")
        if Path(path).resolve() == Path(partner := rest.pop(0)).resolve():
            raise UserError(f"{path} is given as both source and target.")
        sides = Corpus(source=path, target=[partner], encoding=encoding)
        # A shell sorts what its wildcards find, so `texts.*` gives the German before the English.
        corpora.append(
            Corpus(source=partner, target=[path], encoding=encoding) if sides.is_swapped(*languages) else sides
        )
    return corpora


def _has_both_sides(corpus: Corpus, may_have_partner: bool) -> bool:
    with ExitStack() as open_archives:
        try:
            [file], *_ = locate_parts(corpus, open_archives)
        except UserError:
            # A folder of one side's plain text has no file of a known format.
            if may_have_partner:
                return False
            raise
        form = format_of(file.name)
        if form == "tsv" and may_have_partner:
            lines = list(islice(filter(str.strip, decoded_lines(file, corpus.encoding)), 100))
            return 2 * sum("\t" in line for line in lines) > len(lines)
        return holds_both_sides(file) if form in ("po", "mo") or (form == "xml" and may_have_partner) else bool(form)
