"""gettext's PO files, parsed by Babel one entry at a time."""

import gettext
import logging
import re
from collections.abc import Iterator
from typing import Any

from babel.messages.catalog import Catalog, Message
from babel.messages.pofile import PoFileError, PoFileParser

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.reading.entries import FUZZY, PLACEHOLDER, Entry, is_reversed
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import MAX_LINE_CHARACTERS, decoded_lines
from sgcl.errors import UserError
from sgcl.languages import primary_code

log = logging.getLogger(__name__)
MAX_LINES_IN_ENTRY = 100_000
_STRING_LINE = re.compile(r'(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\])?\s*("[^"\\]*(?:\\.[^"\\]*)*")')
_LANGUAGE = re.compile(r"^Language: *([A-Za-z][\w-]*)", re.MULTILINE)
_PLURAL_RULE = re.compile(r"\bplural *=([^;\n]+)")
_FIELDS = ("msgid", "msgstr")
_TWO_FORMS = re.compile(r"nplurals *= *2\b")
# GNOME and KDE ask translators to answer these with their own names.
_CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


class _LatestMessage(Catalog):
    """A real catalogue would hold the whole file, merge repeated entries, and refuse a header's odd dates."""

    message: Message

    @property
    def num_plurals(self) -> int:
        return 10

    def __setitem__(self, id: Any, message: Message) -> None:
        self.message = message


def read_po(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Entry]:
    """A pair's number is the line of its `msgid`, and one more for a plural."""
    reverse, has_two_forms, singular, line = None, True, 0, 0
    for line, message in _messages(file, encoding):
        is_header = not message.id and not message.context
        if is_header or reverse is None:
            header = str(message.string) if is_header else ""
            language = found[1] if (found := _LANGUAGE.search(header)) else ""
            reverse = is_reversed(file, line, wanted, ("", language), _FIELDS)
            _check_msgid_language(file, line, wanted[reverse], is_declared=bool(language))
            singular = _singular_form(header)
            has_two_forms = "nplurals" not in header or bool(_TWO_FORMS.search(header))
        if is_header:
            continue
        status = FUZZY if message.fuzzy else PLACEHOLDER if message.id in _CREDITS else None
        # Where a language has one form, or three or more, no form is simply the translation of English's plural.
        texts = _as_list(message.string)
        texts = texts[:2] if has_two_forms or not message.pluralizable else texts[singular : singular + 1] or [""]
        forms = zip(_as_list(message.id), texts, strict=False)
        for number, sides in enumerate(forms, line):
            source, target = map(single_spaced, sides[::-1] if reverse else sides)
            yield Entry(Pair(number, source, target), status)
    if not line:
        raise UserError(f"{file} is not a PO file, or is empty: it has no `msgid`.")


def _check_msgid_language(file: InputFile, line: int, name: str, is_declared: bool) -> None:
    """A PO file never names the language of its `msgid`, which is nearly always English."""
    if name.lower() in _FIELDS or primary_code(name) == "en":
        return
    advice = "Name the sides with `columns`, as in `columns: {source: msgstr, target: msgid}`."
    if not is_declared:
        raise file.error(line, f"the file names no language, so it is unclear which side is '{name}'. {advice}")
    log.warning(f"{file}: its `msgid` is read as '{name}', although that is usually English. {advice}")


def _singular_form(header: str) -> int:
    """The index of the form for one thing. It is not always 0: Arabic's first form is that for zero."""
    try:
        return gettext.c2py(rule[1].strip())(1) if (rule := _PLURAL_RULE.search(header)) else 0
    except (ValueError, ZeroDivisionError):
        return 0


def _as_list(forms: Any) -> list[str]:
    return [forms] if isinstance(forms, str) else list(forms)


def _messages(file: InputFile, encoding: str) -> Iterator[tuple[int, Message]]:
    catalog = _LatestMessage()
    for line, texts in _entry_lines(file, encoding):
        try:
            PoFileParser(catalog, abort_invalid=True).parse(texts)
        except PoFileError:
            raise file.error(line, "this entry needs a `msgid` and then a `msgstr`.") from None
        yield line, catalog.message


def _entry_lines(file: InputFile, encoding: str) -> Iterator[tuple[int, list[str]]]:
    """The line of each entry's `msgid`, with its flags and strings. Babel would take an unclosed string as it is."""
    entry: list[str] = []
    msgid_line = size = 0
    for number, line in enumerate(map(str.strip, decoded_lines(file, encoding)), 1):
        if line.startswith("#~") and not msgid_line:
            # The flags so far are those of an obsolete entry.
            entry = []
        if not line or (line[0] == "#" and not line.startswith("#,")):
            continue
        keyword = "#," if line[0] == "#" else ""
        if not keyword:
            if not (match := _STRING_LINE.fullmatch(line)):
                raise file.error(
                    number,
                    'expected a keyword such as `msgid`, and text between two quotes. Inside it, write " as \\".',
                )
            keyword = match[1] or ""
            line = f"{keyword} {match[2]}"
        if msgid_line and keyword in ("#,", "msgctxt", "msgid"):
            yield msgid_line, entry
            entry, msgid_line, size = [], 0, 0
        if keyword == "msgid":
            msgid_line = number
        elif keyword.startswith(("msgstr", "msgid_")) and not msgid_line:
            raise file.error(number, f"no `msgid` comes before this `{keyword}`.")
        elif keyword == "msgstr" and any(earlier.startswith("msgstr") for earlier in entry):
            raise file.error(number, "this is a second `msgstr` for one `msgid`.")
        entry.append(line)
        size += len(line)
        if size > MAX_LINE_CHARACTERS or len(entry) > MAX_LINES_IN_ENTRY:
            limit = f"{MAX_LINE_CHARACTERS:,} characters or {MAX_LINES_IN_ENTRY:,} lines"
            raise file.error(msgid_line or number, f"the entry is longer than the limit of {limit}.")
    if msgid_line:
        yield msgid_line, entry
