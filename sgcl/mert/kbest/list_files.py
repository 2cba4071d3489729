"""K-best lists as files: Moses' format with its dialects, and the output of `fairseq-generate`."""

import math
import re
from array import array
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path
from typing import NamedTuple

import numpy as np

from sgcl.corpus.pairs import single_spaced
from sgcl.errors import UserError
from sgcl.mert.kbest.fields import finite, is_label, labelled_values, raw_numbered_lines, values_of_all
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.weight_files import labelled
from sgcl.runtime.atomic import write_lines
from sgcl.runtime.parallel import chunks

_MOSES_START = re.compile(r"\d+ ?\|\|\|")
_FINAL_SCORE = re.compile(r"-?[\d.]+")
# With `-report-segmentation`, Moses follows each phrase with the source words that it covers.
_SEGMENTATION_MARK = re.compile(r" \|\d+-\d+(?:,[^|]*)?\|(?= |$)")
MAX_NUMBER_DIGITS = 18
MAX_FEATURES = 1000
_LINES_AT_ONCE = 500
_FAIRSEQ_LINE = re.compile(r"([SHDP])-(\d+)(?: |$)(.*)")
_NUMBER = r"[-+]?(?:(?:\d+(?:\.\d*)?|\.\d+)(?:e[-+]?\d+)?|nan|inf)"
_FEATURES = re.compile(rf"(?: (?:(?:\d+[a-z]|[^\d =])[^ =]*[=:]|{_NUMBER}))* {_NUMBER}", re.IGNORECASE)
_PART_OF_FEATURES = re.compile(rf"(?:^| ){_NUMBER}(?:[ ,]|$)|\w=", re.IGNORECASE)
# What Marian may put between text and features: hard or soft word alignments, and each word's score.
_MARIAN_EXTRA = re.compile(rf"\d+-\d+(?: \d+-\d+)*|{_NUMBER},{_NUMBER}(?:[ ,]{_NUMBER})*|WordScores=.*")
Lines = Iterable[tuple[int, str]]


class _Block(NamedTuple):
    """Neighbouring candidates with the same features. `values` has those of all."""

    lines: Sequence[int]
    sentences: list[int]
    texts: list[str]
    labels: list[str]
    values: list[float] | np.ndarray
    omits_zeros: bool = False
    """Joshua and cdec are known by their `Name=value`, where Moses has `Name= value`."""


def read_lists(
    paths: str | Path | Sequence[str | Path], sentence_count: int | None = None, encoding: str = "utf-8"
) -> Lists:
    """Several files are pooled. `sentence_count` is that of the references, if there are any."""
    counts = None if sentence_count is None else range(sentence_count, sentence_count + 1)
    return read_into(list, [paths] if isinstance(paths, str | Path) else paths, counts, encoding)


def read_into(
    container: Callable[[Iterable[str]], Sequence[str]],
    paths: Sequence[str | Path],
    sentence_counts: range | None,
    encoding: str,
) -> Lists:
    """`read_lists`, with a choice of what holds the texts, and the numbers of sentences that the references allow."""
    sentences, values = array("q"), array("d")
    labels: list[str] = []
    # The column of each value, for each stretch of candidates that have the same features; and their number.
    stretches: list[tuple[list[int], int]] = []
    columns_of: dict[tuple[str, ...], list[int]] = {}
    first_seen: dict[int, str] = {}
    omits_zeros = False

    def texts_of(path: Path) -> Iterator[str]:
        nonlocal omits_zeros
        block = None
        for block in _blocks(path, encoding):
            if (key := tuple(block.labels)) not in columns_of:
                columns_of[key] = _columns_among(labels, block.labels, f"{path}, line {block.lines[0]}")
            omits_zeros |= block.omits_zeros
            stretches.append((columns_of[key], len(block.texts)))
            for sentence in dict.fromkeys(block.sentences):
                if sentence not in first_seen:
                    first_seen[sentence] = f"{path}, line {block.lines[block.sentences.index(sentence)]}"
                    _check_has_reference(sentence, sentence_counts[-1] if sentence_counts else None, first_seen)
            sentences.extend(block.sentences)
            values.frombytes(np.asarray(block.values).tobytes())
            yield from block.texts
        if block is None:
            raise UserError(f"{path}: no line is `id ||| text ||| features`, or a hypothesis of fairseq-generate")

    if not (texts := container(chain.from_iterable(map(texts_of, map(Path, paths))))):
        raise UserError("no file of lists was given")
    _check_complete(first_seen, sentence_counts[0] if sentence_counts else None)
    features = np.asarray(values).reshape(len(texts), -1) if len(columns_of) == 1 else _filled(values, stretches)
    lists = Lists(sentences, texts, features, labels)
    lists.omits_zeros = omits_zeros or len(columns_of) > 1
    return lists


def _filled(values: array, stretches: list[tuple[list[int], int]]) -> np.ndarray:
    width = 1 + max(max(columns) for columns, _ in stretches)
    features, row, start = np.zeros((sum(count for _, count in stretches), width)), 0, 0
    for columns, count in stretches:
        features[row : row + count, columns] = np.reshape(values[start : start + count * len(columns)], (count, -1))
        row, start = row + count, start + count * len(columns)
    return features


def _columns_among(labels: list[str], own: list[str], place: str) -> list[int]:
    """Adds the new ones of a candidate's `own` labels to `labels`. Joshua and cdec leave out features that are 0."""
    shared = set(own) & set(labels)
    if labels and (not shared or "" in own + labels or any(own.count(one) != labels.count(one) for one in shared)):
        raise UserError(f"{place}: the features change from {_described(labels)} to {_described(own)}")
    labels += [label for label in own if label not in shared]
    if len(labels) > MAX_FEATURES:
        raise UserError(f"{place}: there are more features than the limit of {MAX_FEATURES:,}")
    columns = {label: iter([n for n, other in enumerate(labels) if other == label]) for label in own}
    return [next(columns[label]) for label in own]


def write_lists(path: Path, lists: Lists, weights: np.ndarray) -> None:
    rows = zip(lists.sentences, lists.texts, lists.features, lists.scores(weights), strict=True)
    write_lines(
        path,
        (
            f"{sentence} ||| {text} ||| {' '.join(labelled(lists.labels, values))} ||| {total:.6g}"
            for sentence, text, values, total in rows
        ),
    )


def _blocks(path: Path, encoding: str) -> Iterator[_Block]:
    # Single-spacing whole lines would take a sixth of the time for reading, and only the text needs it.
    lines = raw_numbered_lines(path, encoding)
    # A title or fairseq's log may come first.
    for number, line in lines:
        if _FAIRSEQ_LINE.match(first := single_spaced(line)):
            return _fairseq_candidates(path, chain([(number, first)], lines))
        if _is_moses_line(first):
            return _moses_candidates(path, (number, first), lines)
    return iter(())


def _is_moses_line(line: str) -> bool:
    """A candidate whose id is damaged counts too, or it would be skipped as a title."""
    ends_in_score = _FINAL_SCORE.fullmatch(line.rpartition(" ")[2])
    return bool(_MOSES_START.match(line) or (line.count("|||") > 1 and ends_in_score))


def _sentence_number(digits: str, place: str) -> int:
    if len(digits) > MAX_NUMBER_DIGITS:
        raise UserError(f"{place}: the sentence number is longer than the limit of {MAX_NUMBER_DIGITS} digits")
    return int(digits)


def _moses_candidates(path: Path, first: tuple[int, str], rest: Lines) -> Iterator[_Block]:
    """Fields are counted from the right, since the text may hold `|||`. The first line shows how many there are."""
    layout = _layout(first[1], f"{path}, line {first[0]}")
    for lines in chunks(chain([first], rest), _LINES_AT_ONCE):
        head = _moses_line(path, *lines[0], *layout)
        if block := _all_alike(lines, head.labels, *layout):
            yield block._replace(omits_zeros=head.omits_zeros)
        else:
            yield from (_moses_line(path, *line, *layout) for line in lines)


def _moses_line(path: Path, number: int, line: str, after_text: int, skipped: int) -> _Block:
    place = f"{path}, line {number}"
    head, *tail = line.rsplit("|||", after_text)
    sentence, separator, text = head.partition("|||")
    if not (separator and sentence.strip().isdecimal()):
        raise UserError(f"{place}: expected a sentence number, a text and {after_text} more field(s), parted by |||")
    labels, values = labelled_values(tail[skipped], place)
    if not values:
        raise UserError(f"{place}: the features have no values")
    omits_zeros = "= " not in tail[skipped] and "=" in tail[skipped]
    return _Block([number], [_sentence_number(sentence.strip(), place)], [_plain(text)], labels, values, omits_zeros)


def _all_alike(lines: list[tuple[int, str]], labels: list[str], after_text: int, skipped: int) -> _Block | None:
    """What `_moses_line` gives, for many lines at once. None if any is unlike the first, or has a fault."""
    numbers, contents = zip(*lines, strict=True)
    try:
        heads, *tails = zip(*[line.rsplit("|||", after_text) for line in contents], strict=True)
        ids, texts = zip(*[head.split("|||", 1) for head in heads], strict=True)
        sentence_of = {one: int(one) for one in set(ids) if one.strip().isdecimal() and len(one) <= MAX_NUMBER_DIGITS}
        sentences, values = [sentence_of[one] for one in ids], values_of_all(tails[skipped])
    except (ValueError, KeyError):
        return None
    stripped = list(map(str.strip, texts))
    # One look at all texts together shows that most blocks need nothing more.
    is_plain = "|" not in (together := ".".join(stripped)) and _plain(together) == together
    return _Block(numbers, sentences, stripped if is_plain else list(map(_plain, texts)), labels, values)


def _plain(text: str) -> str:
    if "  " in text or not text.isprintable():
        text = f" {single_spaced(text)}"
    return (_SEGMENTATION_MARK.sub("", text) if "|" in text else text).strip()


def _layout(line: str, place: str) -> tuple[int, int]:
    """How many fields follow the text, and how many of these come before the features."""
    fields = [field.strip() for field in line.split("|||")]
    spaced = {n: " ".join(["", *field.replace("=", "= ").split()]) for n, field in enumerate(fields) if n > 1}
    numeric = {n: field.split() for n, field in spaced.items() if _FEATURES.fullmatch(field)}
    if not numeric:
        raise UserError(f"{place}: no field after the text holds features")
    named = [n for n, words in numeric.items() if is_label(words[0]) and not _MARIAN_EXTRA.fullmatch(fields[n])]
    plain = [n for n, words in numeric.items() if not is_label(words[0])]
    position = named[-1] if named else max(plain or numeric, key=lambda n: len(numeric[n]))
    # A lone number after what looks like features is their total. Those features are damaged, and are not text.
    if position > 2 and len(numeric[position]) == 1 and _PART_OF_FEATURES.search(fields[position - 1]):
        position -= 1
    end_of_text = position
    while end_of_text > 2 and _MARIAN_EXTRA.fullmatch(fields[end_of_text - 1]):
        end_of_text -= 1
    return len(fields) - end_of_text, position - end_of_text


def _fairseq_candidates(path: Path, lines: Lines) -> Iterator[_Block]:
    """H has a hypothesis with its score per token, D its detokenized text, and P each token's score; all in base 2."""
    candidate = None
    for number, line in lines:
        if not (match := _FAIRSEQ_LINE.match(single_spaced(line))) or match[1] == "S":
            continue
        place, (score, _, text) = f"{path}, line {number}", match[3].partition(" ")
        sentence = _sentence_number(match[2], place)
        if match[1] == "H":
            if candidate:
                yield candidate
            candidate = _Block([number], [sentence], [text], ["PerWord0"], [finite(score, place) * math.log(2)])
        elif not candidate or candidate.sentences != [sentence]:
            raise UserError(f"{place}: no H-{match[2]} line comes before this one")
        elif match[1] == "D":
            candidate = candidate._replace(texts=[text])
        else:
            total = sum(finite(word, place) for word in match[3].split()) * math.log(2)
            candidate = candidate._replace(labels=[*candidate.labels, "Total0"], values=[*candidate.values, total])
    if candidate:
        yield candidate


def _check_has_reference(sentence: int, count: int | None, first_seen: dict[int, str]) -> None:
    if count is not None and sentence >= count:
        raise UserError(
            f"{first_seen[sentence]}: sentence {sentence} has no reference: the references have only {count:,} lines, "
            "and sentences count from 0"
        )


def _check_complete(first_seen: dict[int, str], count: int | None) -> None:
    for expected, sentence in enumerate(sorted(first_seen)):
        if sentence != expected:
            raise UserError(f"{first_seen[sentence]}: this is sentence {sentence}, but sentence {expected} is missing")
    if count is not None and len(first_seen) < count:
        raise UserError(
            f"{first_seen[sentence]}: sentence {sentence} is the last, but the references have {count:,} lines, "
            f"so sentence {sentence + 1} is missing"
        )


def _described(labels: list[str]) -> str:
    names = " ".join(dict.fromkeys(labels)).strip()
    return f"{len(labels)} ({names})" if names else str(len(labels))
