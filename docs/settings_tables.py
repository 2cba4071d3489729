"""Writes the tables of settings.md from the config models. `make docs` runs it.

A table follows a comment such as `<!-- keys: text bpe -->`, which names the sections or single keys that it lists.
A key goes to the table that names it most closely, and to `<!-- keys: * -->` if none does.
Keys that follow one another share a row if only the last of them has a docstring.
"""

import ast
import inspect
import json
import re
import sys
import textwrap
from collections.abc import Iterator
from itertools import pairwise
from pathlib import Path
from typing import Any, get_args, get_origin

from pydantic.fields import FieldInfo
from pydantic_core import PydanticUndefined, to_jsonable_python

from sgcl.config.corpus import Address, Corpus
from sgcl.config.experiment import Experiment
from sgcl.config.section import Section
from sgcl.config.systems.guides import Guide
from sgcl.config.systems.rankings import Ranking

PAGE = Path(__file__).parent / "reference/settings.md"
DESCRIBED_ELSEWHERE = (Corpus, Address, Ranking)
HEADER = "| Key | Default | Meaning |\n|---|---|---|\n"
TABLE = re.compile(r"^(?P<comment><!-- keys: (?P<names>.*) -->)\n\n?(?:\|.*\n)*", re.MULTILINE)
UNSET = {"null", "", "[]", "{}"}
PLACEHOLDERS = {dict: "NAME.", list: "N."}


def sections_in(annotation: Any, path: str = "") -> Iterator[tuple[str, type[Section]]]:
    """The sections that a type holds, each with what stands before its keys."""
    origin = get_origin(annotation)
    is_section = origin is None and isinstance(annotation, type) and issubclass(annotation, Section)
    if is_section and annotation not in DESCRIBED_ELSEWHERE:
        yield path, annotation
    for inner in get_args(annotation):
        yield from sections_in(inner, path + PLACEHOLDERS.get(origin, ""))


def as_written(default: Any) -> str:
    if default is PydanticUndefined or isinstance(default, Section):
        return ""
    text = json.dumps(to_jsonable_python(default)).replace('"', "")
    # The paper's step counts are shares of its 300,000 steps.
    return re.sub(r"0\.\d{10,}", lambda share: f"{round(300 * float(share[0]))}/300", text)


def docstrings(section: type[Section]) -> dict[str, str]:
    """Of its keys. pydantic could read them, but would do so at every start of sgcl."""
    found = {}
    for owner in reversed(section.__mro__[: section.__mro__.index(Section)]):
        # Made by `create_model`, so it has no source.
        if owner.__name__ == "_WithSchedules":
            continue
        [definition] = ast.parse(textwrap.dedent(inspect.getsource(owner))).body
        for statements in pairwise(definition.body):
            match statements:
                case ast.AnnAssign(target=ast.Name(id=key)), ast.Expr(value=ast.Constant(value=text)):
                    found[key] = text
    return found


def row(fields: dict[str, FieldInfo], meaning: str) -> str:
    """A default that the keys share stands once, and none stands where all are unset."""
    defaults = [as_written(field.get_default(call_default_factory=True)) for field in fields.values()]
    shown = [] if set(defaults) <= UNSET else defaults if len(set(defaults)) > 1 else defaults[:1]
    keys, values = (", ".join(f"`{item}`" for item in items) for items in (fields, shown))
    return "| " + " | ".join([keys, values, " ".join(meaning.split()).replace("|", r"\|")]) + " |\n"


def rows(section: type[Section], prefix: str = "") -> Iterator[tuple[str, str]]:
    """Each row with its last key. A key that holds sections has a row of its own only if it has a docstring."""
    described, group = docstrings(section), {}
    for name, field in section.model_fields.items():
        # A guide's `model` has the keys of the experiment's.
        key, inner = prefix + name, [] if section is Guide else list(sections_in(field.annotation))
        if name in described or not inner:
            group[key] = field
        if name in described:
            yield key, row(group, described[name])
            group = {}
        for path, held in inner:
            yield from rows(held, f"{key}.{path}")
    if group:
        sys.exit(f"The setting `{next(iter(group))}` needs a docstring in {section.__module__}.")


def with_tables(page: str, root: type[Section] = Experiment) -> str:
    tables = {match["names"]: HEADER for match in TABLE.finditer(page)}
    table_of = {name: names for names in tables for name in names.split()}
    for key, row in rows(root):
        closest = max((name for name in table_of if f"{key}.".startswith(f"{name}.")), key=len, default="*")
        tables[table_of[closest]] += row
    return TABLE.sub(lambda match: f"{match['comment']}\n\n{tables[match['names']]}", page)


if __name__ == "__main__":
    PAGE.write_text(with_tables(PAGE.read_text(encoding="utf-8")), encoding="utf-8")
