"""gettext's PO files and their compiled form, as polib parses them."""

import codecs
import gettext
import io
import logging
import re
import struct
from collections.abc import Iterable, Iterator
from typing import Any

import polib

from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading.entries import FUZZY, PLACEHOLDER, Entry, is_reversed
from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.lines import decoded_lines, field_text
from sgcl.errors import UserError, one_line
from sgcl.languages import primary_code

log = logging.getLogger(__name__)
_LINES_AT_ONCE, MAX_LINES_IN_ENTRY = 10_000, 10_000
_STRING = re.compile(r'"([^"\\]*(?:\\.[^"\\]*)*)"')
_STRING_LINE = re.compile(rf"(msgctxt|msgid|msgid_plural|msgstr|msgstr\[\d\]|)((?:\s*{_STRING.pattern})+)")
# An escaped backslash is matched too, so that the digits after it are left alone.
_BYTE_ESCAPES = re.compile(r"\\\\|((?:\\[0-7]{1,3}|\\x[0-9a-fA-F]{2}|\\a)+)")
_LANGUAGE = re.compile(r"^Language: *([A-Za-z][\w-]*)", re.MULTILINE)
_PLURAL_RULE = re.compile(r"\bplural *=([^;\n]+)")
_FIELDS = ("msgid", "msgstr")
_TWO_FORMS = re.compile(r"nplurals *= *2\b")
# GNOME and KDE ask translators to answer these with their own names.
CREDITS = {"translator-credits", "translator_credits", "Your names", "Your emails"}


def read_po(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Entry]:
    """A pair's number is the line of its `msgid`, and one more for a plural."""
    return _entries(file, po_messages(file, charset_of(file, encoding)), wanted)


def read_mo(file: InputFile, encoding: str, wanted: tuple[str, ...]) -> Iterator[Entry]:
    """A pair's number is its position."""
    try:
        # polib would take a string that is cut short as it is.
        gettext.GNUTranslations(io.BytesIO(content := b"".join(file.blocks())))
        catalogue = polib.mofile(content, encoding=charset_of(file, encoding))
    except (OSError, LookupError, ValueError, struct.error) as error:
        raise UserError(f"{file} is cut short, damaged or no compiled catalogue ({one_line(error)}).") from None
    entries = _entries(file, ((1, message) for message in [catalogue.metadata_as_entry(), *catalogue]), wanted)
    return (Entry(pair._replace(line=number), status) for number, (pair, status) in enumerate(entries, 1))


def charset_of(file: InputFile, encoding: str) -> str:
    """The header's, unless the corpus sets another than the default."""
    declared = polib.detect_encoding(start := file.start(), binary_mode=True)
    # An editor that saves a file as UTF-8 leaves its header as it was.
    text = start.decode(errors="replace")[:-1]
    is_utf8 = codecs.lookup(declared).name == "ascii" or not (text.isascii() or "\ufffd" in text)
    return encoding if is_utf8 or codecs.lookup(encoding).name != "utf-8" else declared


def _entries(file: InputFile, messages: Iterable[tuple[int, Any]], wanted: tuple[str, ...]) -> Iterator[Entry]:
    reverse, has_two_forms, singular, line = None, True, 0, 0
    for line, message in messages:
        is_header = not message.msgid and not message.msgctxt
        if is_header or reverse is None:
            header = message.msgstr if is_header else ""
            language = found[1] if (found := _LANGUAGE.search(header)) else ""
            reverse = is_reversed(file, line, wanted, ("", language), _FIELDS)
            _check_msgid_language(file, line, wanted[reverse], is_declared=bool(language))
            singular = _singular_form(header)
            has_two_forms = "nplurals" not in header or bool(_TWO_FORMS.search(header))
        if is_header:
            continue
        status = FUZZY if "fuzzy" in message.flags else PLACEHOLDER if message.msgid in CREDITS else None
        forms = [(message.msgid, message.msgstr or message.msgstr_plural.get(0 if has_two_forms else singular, ""))]
        # Where a language has one form, or three or more, no form is simply the translation of English's plural.
        if message.msgid_plural and has_two_forms:
            forms.append((message.msgid_plural, message.msgstr_plural.get(1, "")))
        for number, sides in enumerate(forms, line):
            source, target = map(field_text, sides[::-1] if reverse else sides)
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


def po_messages(file: InputFile, encoding: str) -> Iterator[tuple[int, Any]]:
    """In batches, so that memory does not grow with the file."""
    batch: dict[int, str] = {}
    latest = ""
    for number, line in enumerate(map(str.strip, decoded_lines(file, encoding)), 1):
        if line.startswith("#~") and latest == "#,":
            # That flag was an obsolete entry's.
            batch.popitem()
            latest = ""
        if not line or (line[0] == "#" and not (line.startswith("#,") and "fuzzy" in line)):
            continue
        keyword, text = ("#,", "fuzzy") if line[0] == "#" else _keyword_and_string(file, number, line, encoding)
        if len(batch) > _LINES_AT_ONCE and latest.startswith("msgstr") and keyword in ("#,", "msgctxt", "msgid"):
            yield from _parsed(file, batch)
            batch = {}
        elif len(batch) > _LINES_AT_ONCE + MAX_LINES_IN_ENTRY:
            raise file.error(number, f"the entry is longer than the limit of {MAX_LINES_IN_ENTRY:,} lines.")
        latest, batch[number] = keyword or latest, f"{keyword} {text}"
    yield from _parsed(file, batch)


def _keyword_and_string(file: InputFile, number: int, line: str, encoding: str) -> tuple[str, str]:
    """polib would take an unclosed string as it is, and knows neither `"A" "B"` nor bytes written as escapes."""
    if not (match := _STRING_LINE.fullmatch(line)):
        raise file.error(
            number, 'expected a keyword such as `msgid`, and text between two quotes. In it, write " as \\".'
        )

    def unescaped(found: re.Match[str]) -> str:
        return polib.escape(codecs.escape_decode(found[1])[0].decode(encoding)) if found[1] else found[0]

    try:
        text = _BYTE_ESCAPES.sub(unescaped, "".join(_STRING.findall(match[2])))
    except UnicodeDecodeError:
        raise file.error(number, f"the bytes that are written as escapes are not valid {encoding}.") from None
    # polib ends a line at any of Unicode's breaks, and keeps no `msgid`'s line unless that is part of its text.
    return match[1], "\\n".join(f'"{f"{number}:" if match[1] == "msgid" else ""}{text}"'.splitlines())


def _parsed(file: InputFile, batch: dict[int, str]) -> Iterator[tuple[int, Any]]:
    try:
        messages = polib.pofile("\n".join(batch.values()), encoding="utf-8")
    except OSError as error:
        line = list(batch)[int(re.findall(r"\d+", str(error))[0]) - 1]
        raise file.error(line, "this is out of place: each entry needs one `msgid`, and then its `msgstr`.") from None
    for message in messages:
        line, _, message.msgid = message.msgid.partition(":")
        if line:
            yield int(line), message
