"""Fill a PO file. Only the lines of a filled entry change, so that a diff shows nothing else."""

import codecs
import gettext
import re
from collections import Counter
from contextlib import suppress
from typing import Any

import polib

from sgcl.corpus.reading.files import InputFile
from sgcl.corpus.reading.gettext_files import CREDITS, charset_of, po_messages
from sgcl.corpus.reading.lines import decoded_lines
from sgcl.spans import find_spans
from sgcl.translate.documents.entries import NOTE_AUTHOR, Entry, Filling, require_language

_PLURAL_FORMS = re.compile(r"nplurals *= *(\d+) *; *plural *=([^;\n]+)")
_ID_LINE, _STRING_LINE = re.compile(r'\s*(?:msgid|"|$)'), re.compile(r'\s*(?:msgstr|")')


class PoFile:
    def __init__(self, file: InputFile, encoding: str, languages: tuple[str, str]) -> None:
        self._file, self._language, self._charset = file, languages[1], charset_of(file, encoding)
        self._lines = list(decoded_lines(file, self._charset))
        self._end = "\r" * any(line.endswith("\r") for line in self._lines[:1])
        messages = [(line - 1, message) for line, message in po_messages(file, self._charset)]
        if not messages:
            raise file.error(1, "this is no PO file, or an empty one: it has no `msgid`.")
        headers = {at: one.msgstr for at, one in messages if not (one.msgid or one.msgctxt)}
        self._header_at, self._header = min(headers, default=None), next(iter(headers.values()), "")
        self._fields = dict(re.findall(r"^([\w-]+): *(.*?) *$", self._header, re.MULTILINE))
        self._new_fields = {"Language": self._language} if "Language" in self._fields or not self._header else {}
        if declared := self._fields.get("Language"):
            require_language(file, (self._header_at or 0) + 1, "target", declared, self._language)
            self._new_fields = {}
        self.open, self.confirmed, self._places = list[Entry](), list[Entry](), list[tuple[int, bool]]()
        for at, message in messages:
            if message.msgid and message.msgid not in CREDITS:
                self._note(at, message)

    def _note(self, at: int, message: Any) -> None:
        top, _, _ = self._extent(at)
        flags = {flag.strip() for line in self._lines[top:at] if line.startswith("#,") for flag in line[2:].split(",")}
        formats = frozenset(flag for flag in flags if flag.endswith("-format") and not flag.startswith("no-"))
        key = message.msgctxt, message.msgid, message.msgid_plural, formats
        texts = tuple(text for _, text in sorted(message.msgstr_plural.items())) or (message.msgstr,)
        if not any(texts):
            sources = self._plural_sources(at, message, formats) if message.msgid_plural else (message.msgid,)
            # Java writes an apostrophe twice, since a single one turns off the placeholders after it.
            doubles = "java-format" in formats and "'" not in "".join(sources).replace("''", "")
            sources = tuple(text.replace("''", "'") for text in sources) if doubles else sources
            self.open.append(Entry((key, len(sources)), sources, bool(formats)))
            self._places.append((at, doubles))
        elif all(texts) and "fuzzy" not in flags:
            self.confirmed.append(Entry((key, len(texts)), texts))

    def _plural_sources(self, at: int, message: Any, formats: frozenset[str]) -> tuple[str, ...]:
        """For each form of the target language, the singular or the plural to translate."""
        try:
            if not (rule := _PLURAL_FORMS.search(self._new_fields.get("Plural-Forms") or self._header)):
                from babel.messages.plurals import get_plural

                self._new_fields["Plural-Forms"] = get_plural(self._language.replace("-", "_")).plural_forms
                return self._plural_sources(at, message, formats)
            form_of = gettext.c2py(rule[2].strip())
            numbers = Counter(map(form_of, range(200)))
        except Exception:  # Babel's errors have no common class.
            raise self._file.error(at + 1, "a plural needs a valid `Plural-Forms` in the header.") from None
        singular, plural = (
            [span.text for span in find_spans(text) if span.kind == "placeholder"]
            for text in (message.msgid, message.msgid_plural)
        )
        # `One file` cannot serve for 21, as Russian's first form does, and Python needs each argument to be used.
        fits = singular == plural or (numbers[form_of(1)] <= 2 and formats <= {"c-format"} and not singular)
        forms = range(int(rule[1]))
        return tuple(
            message.msgid if fits and form == form_of(1) and len(forms) > 1 else message.msgid_plural for form in forms
        )

    def filled(self, fillings: list[Filling]) -> bytes:
        lines, charset = list(self._lines), self._charset
        for (at, doubles), (texts, note) in reversed(list(zip(self._places, fillings, strict=True))):
            texts = tuple(re.sub("''?", "''", text) for text in texts) if doubles else texts
            top, strings, end = self._extent(at)
            head = [line for line in lines[top:strings] if not line.startswith(f"# {NOTE_AUTHOR}: ")]
            flags = next(place for place, line in enumerate(head) if line.lstrip().startswith(("#,", "#|", "msg")))
            if not head[flags].startswith("#,"):
                head.insert(flags, f"#, fuzzy{self._end}")
            elif "fuzzy" not in head[flags]:
                head[flags] = f"#, fuzzy, {head[flags][2:].lstrip()}"
            is_plural = any(line.lstrip().startswith("msgid_plural") for line in head)
            lines[top:end] = f"# {NOTE_AUTHOR}: {note}{self._end}", *head, *self._msgstr(texts, is_plural)
        fields = dict(self._new_fields) if fillings else {}
        if fillings and not self._can_write(lines):
            fields["Content-Type"], charset = "text/plain; charset=UTF-8", "utf-8"
        if fields:
            self._set_fields(lines, fields)
        return "".join(f"{line}\n" for line in lines).encode(charset)

    def _can_write(self, lines: list[str]) -> bool:
        """Whether the header's charset is the file's, and has all these characters."""
        declared = self._fields.get("Content-Type", "").partition("charset=")[2]
        with suppress(LookupError, UnicodeError):
            return bool("".join(lines).encode(declared)) and codecs.lookup(declared) == codecs.lookup(self._charset)
        return False

    def _set_fields(self, lines: list[str], fields: dict[str, str]) -> None:
        header = self._header
        for name, value in fields.items():
            header, count = re.subn(rf"(?m)^{name}:.*", f"{name}: {value}", header)
            header += "" if count else f"{name}: {value}\n"
        if self._header_at is None:
            lines[:0] = f'msgid ""{self._end}', *self._msgstr((header,), False), self._end
        else:
            _, strings, end = self._extent(self._header_at)
            lines[strings:end] = self._msgstr((header,), False)

    def _msgstr(self, texts: tuple[str, ...], is_plural: bool) -> list[str]:
        entry = polib.POEntry(msgstr_plural=dict(enumerate(texts))) if is_plural else polib.POEntry(msgstr=texts[0])
        return [line + self._end for line in str(entry).split("\n")[1:-1]]

    def _extent(self, at: int) -> tuple[int, int, int]:
        """From the line of a `msgid`: the entry's first line, that of its `msgstr`, and the one after its last."""
        lines, top, strings = self._lines, at, at
        while top and lines[top - 1].lstrip()[:1] in ('"', ""):
            top -= 1
        top = top - 1 if top and lines[top - 1].lstrip().startswith("msgctxt") else at
        while top and lines[top - 1].lstrip()[:1] in ("#", "") and not lines[top - 1].startswith("#~"):
            top -= 1
        while not lines[top].strip():
            top += 1
        while strings < len(lines) and _ID_LINE.match(lines[strings]):
            strings += 1
        end = strings
        while end < len(lines) and _STRING_LINE.match(lines[end]):
            end += 1
        if end == strings:
            raise self._file.error(at + 1, "this entry has no `msgstr`. The file may be cut short.")
        return top, strings, end
