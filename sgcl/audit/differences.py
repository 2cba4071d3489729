"""What a translator checks: the numbers, placeholders, addresses and code that one side has and the other lacks."""

import math
import unicodedata
from collections import Counter
from collections.abc import Callable, Sequence
from functools import partial
from itertools import filterfalse

import regex

from sgcl.audit.verdicts import Difference, Reason
from sgcl.corpus.cleaning.copies import words_of
from sgcl.corpus.cleaning.markup import is_placeholder
from sgcl.languages import primary_code
from sgcl.spans import Span

# Groups of digits that the span finder takes apart: `2 000`, `2'000` and `1万2000`.
_GROUPING = regex.compile(r"(?<=\d)(?:[ '’](?=\d{3}(?!\d))|[万萬億亿千만억천] ?(?=\d))")
_DIGITS = regex.compile(r"\d+")
_NUMBER = regex.compile(r"\d+(?:[.,:\u00a0]\d+)*")
_MONTHS_AND_YEARS = regex.compile(r"(?:(?:1[0-2]|\d) )+(?:(?:19|20)\d\d ?)+")
_CENTURIES = "19", "20"
_DATE = regex.compile(r"\d\d?\.\d\d?\.\d{4}")
_FRACTION = regex.compile(r"\d+[.,]\d\d?")
_TWELVE_HOURS = regex.compile(r"(?i)\d ?(?:[ap]\.? ?m|o['’]clock)\b")
_CLOCK = regex.compile(rf"{_TWELVE_HOURS.pattern}|\d[:h.][0-5]\d(?!\d)")
# Most languages of Asia count in units such as ten thousand, so their figures may differ by any power of ten.
_OTHER_UNITS = regex.compile(r"\d ?[^\p{Latin}\p{Cyrillic}\p{Greek}\p{Common}]")
_METRIC_FACTORS = {
    **{"miles?|mph": 1.609, "yards?|yds?": 0.9144, "f[eo]+t|ft": 0.3048, "inch(?:es)?": 2.54, "acres?": 0.4047},
    **{"pounds?|lbs?": 0.4536, "ounces?|oz": 28.35, "gallons?": 3.785, "sq(?:uare|\\.)? ?f[eo]*t": 0.0929},
}
# Neither a placeholder's place and width matter, nor the way that it is formatted.
_FORMATTING = regex.compile(r"(?<=^%(?:\(\w+\))?)(?:\d+\$)?[-+#'\d.*]*(?=[a-zA-Z@<])|(?<=^\W*\{[^:,!]*)[:,!].*| |\}")
_CHOICE = regex.compile(r", ?(?:plural|select)")
_REFERENCE = regex.compile(r"(?::[\w+-]+)+:`(?:[^<]+<(?P<target>.*)>|(?P<target>.*))`")
_NAME, _DOTTED_NAME = regex.compile(r"\w+"), regex.compile(r"\w+(?:[./-]\w+)+")


class Differences:
    def __init__(self, sample: Sequence[tuple[str, str]], target_language: str) -> None:
        sources, targets = (Counter(w.lower() for pair in sample for w in words_of(pair[k])) for k in range(2))
        # An example's names may be translated, and an address may lead to a translated page.
        self._target_words = {word for word, seen in targets.items() if seen > 3 * sources[word] and len(word) > 1}
        self._target_words.add(primary_code(target_language))

    def of(self, texts: tuple[str, str], spans: Sequence[list[Span]]) -> list[Difference]:
        found = []
        for kinds, compare in (
            (["number"], _numbers),
            (["placeholder"], _placeholders),
            (["code"], partial(self._names, Reason.CODE_DIFFERS)),
            (["address", "link"], partial(self._names, Reason.ADDRESSES_DIFFER)),
        ):
            own = [[span for span in side if span.kind in kinds] for side in spans]
            if sorted(span.text for span in own[0]) != sorted(span.text for span in own[1]):
                found.append(compare(texts, own))
        return [difference for difference in found if difference and (difference.source or difference.target)]

    def _names(self, reason: Reason, texts: tuple[str, str], spans: list[list[Span]]) -> Difference | None:
        key = str.lower if reason == Reason.ADDRESSES_DIFFER else str
        surplus, lone = _surplus([[span.text.strip() for span in side] for side in spans], key), []
        for side in range(2):
            there = {*_NAME.findall(texts[1 - side]), *_DOTTED_NAME.findall(texts[1 - side])}
            lone.append({text: names for text in surplus[side] if (names := _names_in(text) - there)})
        untranslated = [text for text, names in lone[1].items() if not any(map(self._is_target_word, names))]
        if lone[1] and not untranslated:
            return None
        # A wrong name may stand elsewhere in the other side. It still takes the place of a span of its own role.
        roles = {text.partition("`")[0] for text in [*lone[0], *untranslated]}
        source, target = (
            own or [text for text in surplus[side] if text.partition("`")[0] in roles]
            for side, own in enumerate([list(lone[0]), untranslated])
        )
        return Difference(reason, source, target, is_conflict=bool(source and target))

    def _is_target_word(self, name: str) -> bool:
        return not name.isascii() or any(part in self._target_words for part in name.lower().split("_"))


def _names_in(code: str) -> set[str]:
    """A reference such as :func:`os.path.join` is one name. Other code may be spaced or quoted in many ways."""
    if (reference := _REFERENCE.fullmatch(code)) and "." in reference["target"]:
        return {reference["target"].strip("~!.()")}
    return set(_NAME.findall(reference["target"] if reference else code.rstrip("_")))


def _surplus(sides: list[list[str]], key: Callable[[str], object]) -> list[list[str]]:
    """For each side, the texts whose key it has more often than the other."""
    counts = [Counter(map(key, side)) for side in sides]
    extra = counts[0] - counts[1], counts[1] - counts[0]
    return [[text for text in dict.fromkeys(sides[k]) if key(text) in extra[k]] for k in range(2)]


def _placeholders(texts: tuple[str, str], spans: list[list[Span]]) -> Difference | None:
    # Each language has its own format of a date, and the choices of an ICU message are words in braces.
    if is_placeholder(texts[0]) or _CHOICE.search(texts[0]):
        return None

    def is_percentage(span: Span, side: int) -> bool:
        """Turkish writes `%50` for `50%`, and German has `50%ige`."""
        before, rest = texts[side][span.start - 1 : span.start], span.text[1:]
        return span.text[0] == "%" and (before.isdigit() or rest == "%" or (rest.isdigit() and rest in texts[1 - side]))

    real = [[span.text for span in spans[side] if not is_percentage(span, side)] for side in range(2)]
    source, target = _surplus(real, partial(_FORMATTING.sub, ""))
    return Difference(Reason.PLACEHOLDERS_DIFFER, source, target, is_conflict=bool(source and target))


def _numbers(texts: tuple[str, str], spans: list[list[Span]]) -> Difference | None:
    pair, numbers = " ".join(texts), []
    for text, own in zip(texts, spans, strict=True):
        places = {place for span in own for place in range(span.start, span.end)}
        found = _NUMBER.finditer(_GROUPING.sub(lambda match: "\u00a0" * len(match[0]), text))
        numbers.append([text[one.start() : one.end()] for one in found if one.start() in places])
    surplus = _surplus(numbers, _value)
    # A year may be shortened on the other side, as in `the 90s` and `2018/19`.
    years = [{start + end for start in _CENTURIES for one in side for end in _groups(one)} for side in surplus]
    full = [[one for one in surplus[k] if len(one) != 4 or one not in years[1 - k]] for k in range(2)]
    source, target = ([*filterfalse(_number_test(texts[1 - k], pair), full[k])] for k in range(2))
    if bool(source) != bool(target) and len(surplus[0]) == len(surplus[1]) == 1:
        # A wrong number may stand elsewhere in the other side.
        source, target = surplus
    if source and target and (_are_converted(source, target, pair) or _are_regrouped(surplus)):
        return None
    if not (source and target):
        there = [{part for one in side for part in _parts(one)} for side in numbers]
        source, target = ([_lone_part(one, there[1 - k]) for one in own] for k, own in enumerate([source, target]))
    # A year on one side and a month on the other are two numbers that were each put in words, or left out.
    is_date = any(_MONTHS_AND_YEARS.fullmatch(" ".join(both)) for both in (source + target, target + source))
    return Difference(Reason.NUMBERS_DIFFER, source, target, is_conflict=bool(source and target) and not is_date)


def _lone_part(number: str, there: set[str]) -> str:
    """Of a date whose day and year the other side has, only the month is missing there, or put in words."""
    lacking = [part for part in _parts(number) if part not in there]
    return lacking[0] if _DATE.fullmatch(number) and len(lacking) == 1 and int(lacking[0]) <= 12 else number


def _are_regrouped(numbers: list[list[str]]) -> bool:
    """Whether both sides have the same long row of digits, as of a telephone number, with gaps in other places."""
    source, target = ("".join(side).replace(" ", "") for side in numbers)
    return source == target and source.isdigit() and len(source) > 6


def _are_converted(source: list[str], target: list[str], pair: str) -> bool:
    """Whether the numbers are imperial measures on one side, and about the same in metric units on the other."""
    factors = [factor for unit, factor in _METRIC_FACTORS.items() if regex.search(rf"(?i)\d[ -]?(?:{unit})\b", pair)]
    if not factors or len(source) != len(target):
        return False
    # The fraction of the logarithm leaves open whether these are metres or centimetres.
    sizes = [[math.log10(int(_value(number)[0][:9] or 1)) for number in side] for side in (source, target)]
    shifts = [sign * math.log10(factor) for factor in factors for sign in (1, -1)]
    gaps = [one - other for one, other in zip(*sizes, strict=True)]
    return all(any(abs(math.remainder(gap + shift, 1)) < 0.03 for shift in shifts) for gap in gaps)


def _number_test(text: str, pair: str) -> Callable[[str], bool]:
    """A function that tells whether the text has a number, in any spelling."""
    numbers = _NUMBER.findall(_GROUPING.sub("\u00a0", unicodedata.normalize("NFKC", text)))
    values, parts = set(map(_value, numbers)), {part for number in numbers for part in _parts(number)}
    # A year may lose its century, and an hour may be on the other clock.
    parts |= {part[2:].lstrip("0") for part in parts if len(part) == 4 and part[:2] in _CENTURIES}
    if _CLOCK.search(pair):
        parts |= {str((int(part) + 12) % 24) for part in parts if len(part) < 3 and int(part) < 25}
        parts |= {"12" for number in numbers if number.startswith("00")}
    unit = 1 if _OTHER_UNITS.search(pair) else 3
    scaled = {(digits, power % unit) for digits, power in values}
    has_fraction = any(map(_FRACTION.fullmatch, numbers)) and not _TWELVE_HOURS.search(pair)

    def is_there(number: str) -> bool:
        digits, power = _value(number)
        # Dates and times have their parts in any order, with any signs between them. But `0,05` is not `0.5`.
        is_fraction = has_fraction and "," in number and _FRACTION.fullmatch(number)
        return (digits, power % unit) in scaled or (not is_fraction and parts.issuperset(_parts(number)))

    return is_there


def _groups(number: str) -> list[str]:
    return ["".join(str(unicodedata.decimal(digit, 0)) for digit in group) for group in _DIGITS.findall(number)]


def _parts(number: str) -> list[str]:
    """Without the zeros of `17:00` and `5.00`, but with those of `5,000`."""
    return [group.lstrip("0") or group for group in _groups(number) if group != "00"]


def _value(number: str) -> tuple[str, int]:
    """The significant digits, and the power of ten. Units such as `million` change that by threes."""
    groups = _groups(number)
    digits, decimals = "".join(groups), len(groups[-1]) if len(groups) > 1 else 0
    return digits.strip("0"), len(digits) - len(digits.rstrip("0")) - decimals
