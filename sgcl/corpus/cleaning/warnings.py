"""What a user should hear about cleaning: rules that drop much, and faults that no rule is set to drop."""

from collections.abc import Callable, Iterator, Mapping, Sequence

from sgcl.config.text import Cleaning
from sgcl.corpus.cleaning.markup import has_markup_fault, has_placeholder_fault
from sgcl.corpus.pairs import Pair
from sgcl.errors import UserError

EXAMPLES = 3
_LARGE_SHARE = 0.05
_NOTABLE_SHARE_OF_FAULTS = 0.005
_ADVICE = {
    "shares_held_out": "Give `data.valid` and `data.test` to keep them.",
    "overlap": "They share a sentence with a validation or test set.",
    "length": "See `cleaning.min_words` and `cleaning.max_words`.",
    "ratio": "See `cleaning.max_ratio`.",
    "script": "See `cleaning.min_script_share`. A language code can name the script, as `hi-Latn` does.",
    "duplicates": "To train on a corpus more often, list it once and give it a `weight`.",
    "subword_length": "See `cleaning.max_subwords`.",
    "subword_ratio": "See `cleaning.max_subword_ratio`.",
    "unknown_subwords": "The model of `model.start_from` cannot write a character of their targets.",
}


def large_drop_warnings(
    read: int, drops: Mapping[str, int], examples: Mapping[str, Sequence[Pair]], name_line: Callable[[int], str]
) -> Iterator[str]:
    for rule, count in drops.items():
        if rule != "held_out" and count > _LARGE_SHARE * read:
            advice = _ADVICE.get(rule, f"See `cleaning.{rule}`.")
            summary = f"the rule `{rule}` dropped {count:,} of {read:,} pairs ({count / read:.0%}). {advice}"
            yield _with_examples(summary, examples.get(rule, ()), name_line)


def refuse_large_leak(
    read: int, leaks: int, examples: Sequence[Pair], settings: Cleaning, name_line: Callable[[int], str]
) -> None:
    if settings.leaks and leaks > settings.max_leaks * read:
        summary = (
            f"{leaks:,} of the {read:,} training pairs ({leaks / read:.0%}) share a sentence with a validation or test "
            "set, apart from case, punctuation, numbers, placeholders and tags, and cannot be trained on. Check that "
            "no set is the training corpus itself. Raise `cleaning.max_leaks` to drop them all the same, or list the "
            "set in `cleaning.keep_overlap` to keep them and score only its other sentences."
        )
        raise UserError(_with_examples(summary, examples, name_line))


def kept_fault_warnings(sample: Sequence[Pair], settings: Cleaning, name_line: Callable[[int], str]) -> Iterator[str]:
    faults = (
        ("markup", settings.markup, has_markup_fault, "have markup that the other side lacks"),
        ("placeholders", settings.placeholders, has_placeholder_fault, "have a placeholder in place of a sentence"),
    )
    for rule, is_on, has_fault, fault in faults:
        found = [] if is_on else list(filter(has_fault, sample))
        if len(found) > _NOTABLE_SHARE_OF_FAULTS * len(sample):
            summary = f"about {len(found) / len(sample):.0%} of the pairs {fault}. `cleaning.{rule}: true` drops them."
            yield _with_examples(summary, found, name_line)


def _with_examples(summary: str, pairs: Sequence[Pair], name_line: Callable[[int], str]) -> str:
    shown = (f"{name_line(pair.line)}: {pair.source[:80]!r} → {pair.target[:80]!r}" for pair in pairs[:EXAMPLES])
    return "\n".join([summary, *shown])
