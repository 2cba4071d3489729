"""Find a sentence's spans again in its translation, or put them back by force where the model lost them."""

from collections import Counter
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

import regex

from sgcl.languages import UNSPACED_SCRIPTS
from sgcl.spans import Span, find_spans, paired, replaced
from sgcl.translate.sentences import SLOT, Sentence

_DIGITS, _SEPARATOR = regex.compile(r"\d+"), regex.compile(r"(?<=\d)[.,:\s](?=\d)")
# A placeholder without a name or number takes the next argument, so these may not change places.
_TAKES_NEXT = regex.compile(r"%(?!\d+[$%]|L?\d+$|[(%{])|~|\{(?:[!:].*)?\}")
_AS_CODE = regex.compile(r"(?::[\w:]+:)?`+(\p{L}+)`+")
_WORD = regex.compile(rf"[{UNSPACED_SCRIPTS}]|\0|[\w--[{UNSPACED_SCRIPTS}]]+(?:['’-]\w+)*", regex.V1)
_MAY_BREAK = regex.compile(r" |(?<=[\p{Han}\p{Hiragana}，、])(?=\p{Han})")
_SPACED_LETTER = regex.compile(rf"[\w--[{UNSPACED_SCRIPTS}]]", regex.V1)


def keeps_spans(source: str, translation: str, patterns: Sequence[regex.Pattern]) -> bool:
    """The guarantee: each span is there as often as in the source. A number that was a word there may be new."""

    def counted(text: str) -> tuple[Counter[str], Counter[str]]:
        spans = find_spans(text, patterns)
        numbers = " ".join(span.text for span in spans if span.kind == "number")
        return Counter(span.text for span in spans if span.kind != "number"), Counter(_DIGITS.findall(numbers))

    (spans, numbers), (kept, kept_numbers) = counted(source), counted(translation)
    return spans == kept and all(kept_numbers[number] == count for number, count in numbers.items())


class Draft(NamedTuple):
    """A translation with a slot for each span that was found in it."""

    template: str
    order: list[int | None]
    """For each slot, the number of its span in the source, or None where the model made it up."""
    written: list[Span]
    """What the model wrote in each slot."""

    @property
    def made_up(self) -> list[Span]:
        return [span for span, number in zip(self.written, self.order, strict=True) if number is None]


def draft_of(translation: str, expected: list[str], patterns: Sequence[regex.Pattern]) -> Draft:
    """`expected` is what the model should have written for each span. It may change the separators in a number."""
    waiting: dict[str, list[int]] = {}
    for number, text in reversed(list(enumerate(expected))):
        waiting.setdefault(_key(text), []).append(number)
    found = find_spans(translation, patterns)
    order = [numbers.pop() if (numbers := waiting.get(_key(span.text))) else None for span in found]
    return Draft(replaced(translation, ((span, SLOT) for span in found)), order, found)


def _key(text: str) -> str:
    return _SEPARATOR.sub(".", text) if text[0].isdigit() else text[0].lower() + text[1:]


def lost_spans(draft: Draft, sentence: Sentence) -> int:
    """An element that has lost all its words counts too."""
    pairs, pieces, source = paired(sentence.spans), draft.template.split(SLOT), sentence.template.split(SLOT)
    hollow = [
        one
        for (one, other), between in zip(pairwise(draft.order), pieces[1:], strict=False)
        if not between.strip() and one is not None and pairs.get(one, -1) == other
    ]
    emptied = sum(pairs[one] != one + 1 or bool(source[one + 1].strip()) for one in hollow)
    return len(sentence.spans) - len({*draft.order} - {None}) + emptied


def damaged_copies(draft: Draft, spans: list[Span]) -> int:
    """How many lost spans have one of their kind in their place, as `366` for `3600`."""
    lost = Counter(span.kind for number, span in enumerate(spans) if number not in draft.order)
    return (lost & Counter(span.kind for span in draft.made_up)).total()


def is_in_order(order: list[int], spans: list[Span]) -> bool:
    """Whether elements nest as in the source, and whether lone tags and unnamed placeholders follow in its order."""
    pairs = paired(spans)
    openings = {closing: opening for opening, closing in pairs.items()}

    def structure(numbers: Sequence[int]) -> tuple[dict[int, int], list[int]] | None:
        parents, stack = {}, [-1]
        for number in numbers:
            if number in openings and stack.pop() != openings[number]:
                return None
            if _is_markup(spans[number]):
                parents[number] = stack[-1]
            stack += [number] * (number in pairs)
        return parents, [one for one in numbers if _is_ordered(spans[one]) and one not in pairs and one not in openings]

    ordered = [number for number in order if _is_ordered(spans[number])]
    if ordered == sorted(ordered):
        return True
    return (found := structure(order)) is not None and found == structure(range(len(spans)))


def _is_markup(span: Span) -> bool:
    """So is a span that has taken in one of XLIFF's codes, which may be half an element."""
    return span.kind in ("tag", "link") or "sgcl:" in span.text


def _is_ordered(span: Span) -> bool:
    return _is_markup(span) or (span.kind in ("placeholder", "own") and bool(_TAKES_NEXT.match(span.text)))


def forced(draft: Draft, sentence: Sentence) -> tuple[str, list[int]]:
    """A template with a slot for each of the sentence's spans and no other, and their order."""
    spans, pairs = sentence.spans, paired(sentence.spans)
    missing = [number for number in range(len(spans)) if number not in draft.order]
    pieces, order = draft.template.split(SLOT), []
    template = pieces[0]
    for number, written, piece in zip(draft.order, draft.written, pieces[1:], strict=True):
        # What the model made up is most often a damaged copy of a span that it lost.
        alike = [one for one in missing if spans[one].kind == written.kind] or [
            one for one in missing if spans[one].kind not in ("tag", "link")
        ]
        if number is None and alike and (len(written.text) > 1 or written.text.isalnum()):
            missing.remove(number := alike[0])
        # It also likes to set a word as code, and the word is worth keeping.
        word = _AS_CODE.fullmatch(written.text)
        template += (SLOT if number is not None else word[1] if word else "") + piece
        order += [] if number is None else [number]
    source_words = [word[0] for word in _WORD.finditer(sentence.template)]
    places = [place for place, word in enumerate(source_words) if word == SLOT]
    for number in missing:
        # It goes as far into the translation as it was into the source, and an element leans outwards.
        words = list(_WORD.finditer(template))
        share = places[number] / max(1, len(source_words) - 1) * len(words)
        before = int(share) if number in pairs else min(len(words), round(share + 0.49 * (number in pairs.values())))
        place = words[before].start() if before < len(words) else words[-1].end() if words else 0
        # What follows a last colon, as the reason in `cannot open: %s`, stays behind it.
        if number == len(spans) - 1 and sentence.template.endswith(f": {SLOT}") and template.rstrip().endswith(":"):
            place, before = len(template), len(words)
        order.insert(template.count(SLOT, 0, place), number)
        template = f"{template[:place]} {SLOT}{' ' * (before < len(words))}{template[place:]}"
    if not is_in_order(order, spans):
        in_source_order = iter(sorted(number for number in order if _is_ordered(spans[number])))
        order = [next(in_source_order) if _is_ordered(spans[number]) else number for number in order]
    return regex.sub(" {2,}", " ", template).strip(), order


def respaced(template: str, order: Sequence[int | None], sentence: Sentence) -> str:
    """An element holds its words as tightly as in the source, and spans that were neighbours stay as close."""
    if not (order or sentence.template.endswith("::")):
        return template
    pieces, source, pairs = template.split(SLOT), sentence.template.split(SLOT), paired(sentence.spans)
    for slot, number in enumerate(order):
        before, after = pieces[slot], pieces[slot + 1]
        if number in pairs and not source[number + 1][:1].isspace():
            outside = after[:1].isspace() or source[number][-1:].isspace()
            pieces[slot : slot + 2] = before + " " * bool(outside and _SPACED_LETTER.match(before[-1:])), after.lstrip()
        elif number is not None and number in pairs.values() and not source[number][-1:].isspace():
            outside = before[-1:].isspace() or source[number + 1][:1].isspace()
            pieces[slot : slot + 2] = before.rstrip(), " " * bool(outside and _SPACED_LETTER.match(after)) + after
    for slot, (one, other) in enumerate(pairwise(order), 1):
        if one is not None and other == one + 1 and not (pieces[slot] + source[one + 1]).strip():
            pieces[slot] = source[one + 1]
    # reST's sign that code follows.
    if source[-1].endswith("::") and not pieces[-1].endswith("::"):
        pieces[-1] = pieces[-1].removesuffix(".").removesuffix(":") + "::"
    return SLOT.join(pieces)


def rewrapped(template: str, sentence: Sentence) -> str:
    """A sentence that was wrapped gets its line breaks again, about as far into the translation."""
    for wrap in regex.finditer("\n", sentence.template):
        aim = wrap.start() / len(sentence.template) * len(template)
        if places := [(abs(gap.start() - aim), *gap.span()) for gap in _MAY_BREAK.finditer(template)]:
            _, start, end = min(places)
            template = f"{template[:start]}\n{template[end:]}"
    return template
