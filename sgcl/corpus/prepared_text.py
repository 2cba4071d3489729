"""Recognise text that another tool has already tokenized, escaped or cut into subwords, and undo the last two."""

import html
import re
from collections.abc import Callable, Collection, Iterator, Sequence
from html.entities import html5

from sgcl.corpus.pairs import Pair, single_spaced
from sgcl.corpus.subwords.pieces import WORD_START, with_spaces_restored

_ESCAPE = re.compile(r"&(?:([A-Za-z][A-Za-z0-9]{1,30};)|#\d{1,7};|#[xX][0-9a-fA-F]{1,6};)")
_BPE_JOINT = re.compile(r"(?<=\S)@@(?: |$)")
# Not before ? ! : or ;, where French has a space.
_SPLIT_PUNCTUATION = re.compile(r"[^\s.] \.$|\w , ")
_ATTACHED_PUNCTUATION = re.compile(r"\w\.$|\w, ")
_SPACE_BETWEEN_HAN = re.compile(r"(?<=[\u4e00-\u9fff]) (?=[\u4e00-\u9fff])")
# Raw Chinese has such a space now and then, as in a headline.
_SPACES_IF_SEGMENTED = 3
_SHARE_TO_WARN = 0.02


def undone(pair: Pair, steps: Collection[str]) -> Pair:
    def undo(text: str) -> str:
        # Subwords first, since their cuts may lie inside an escape.
        if "subwords" in steps:
            text = with_spaces_restored(text) if WORD_START in text else _BPE_JOINT.sub("", text)
        if "escaping" in steps:
            text = _ESCAPE.sub(lambda found: html.unescape(found[0]) if _is_escape(found) else found[0], text)
        return single_spaced(text)

    return pair.rewritten(undo)


def preparation_warnings(
    sample: Sequence[Pair], expects_tokenized: bool, name_line: Callable[[int], str] = "line {}".format
) -> Iterator[str]:
    """A message for each kind of preparation that either side of the `sample` shows."""
    sides = [(pair.line, pair.source) for pair in sample], [(pair.line, pair.target) for pair in sample]
    kinds = (
        (_is_cut, "already cut into subwords", "Set `undo: subwords` for this corpus."),
        (_is_escaped, "escaped, as with &apos; or &amp;", "Set `undo: escaping` for this corpus."),
    )
    for shows, kind, advice in kinds:
        found = max(([line for line in side if shows(line[1])] for side in sides), key=len)
        if len(found) > _SHARE_TO_WARN * len(sample):
            yield _message(found[0], kind, advice, name_line)
    for side in [] if expects_tokenized else sides:
        split = [line for line in side if _SPLIT_PUNCTUATION.search(line[1])]
        attached = sum(bool(_ATTACHED_PUNCTUATION.search(text)) for _, text in side)
        if len(split) > max(attached, len(side) / 4):
            advice = "Give the raw text if you have it, or else set `text.tokenize: false`."
            yield _message(split[0], "already tokenized", advice, name_line)
            return


def segmented_chinese_warning(sentences: Sequence[tuple[int, str]], name_line: Callable[[int], str]) -> str | None:
    """For a sample of one side, with its line numbers."""
    found = [line for line in sentences if len(_SPACE_BETWEEN_HAN.findall(line[1])) >= _SPACES_IF_SEGMENTED]
    if len(found) <= _SHARE_TO_WARN * len(sentences):
        return None
    return _message(found[0], "Chinese that is already segmented", "Set `text.remove_chinese_spaces: true`.", name_line)


def _is_escape(found: re.Match[str]) -> bool:
    """`R&D;` has the form of one, but no such name."""
    return not found[1] or found[1] in html5


def _is_escaped(text: str) -> bool:
    return any(map(_is_escape, _ESCAPE.finditer(text)))


def _is_cut(text: str) -> bool:
    return WORD_START in text or bool(_BPE_JOINT.search(text))


def _message(example: tuple[int, str], kind: str, advice: str, name_line: Callable[[int], str]) -> str:
    line, text = example
    return f"{name_line(line)}: the text seems to be {kind}: {text[:100]!r}. {advice}"
