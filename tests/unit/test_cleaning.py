import random

import pytest

from sgcl.config.data import Synthetic
from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.rules import Cleaner, broken_by_subwords
from sgcl.corpus.generated.synthetic import generate
from sgcl.corpus.pairs import Pair, format_pair, parse_pair

GOOD = ("A dog runs across the meadow.", "Ein Hund läuft über die Wiese.")


def clean(sides, settings, languages=("en", "de"), processes=1, held_out=(), protected=(), text=None):
    pairs = [Pair(line, *pair) for line, pair in enumerate(sides, 1)]
    cleaner = Cleaner(languages, text or Text(), Cleaning(**settings), list(held_out), list(protected), pairs)
    rows = list(map(format_pair, pairs))
    kept = [parse_pair(row).line for row in cleaner.clean(rows, processes)]
    return kept, dict(+cleaner.drops)


@pytest.mark.parametrize(
    ("rule", "pair", "on", "off"),
    [
        ("empty", ("A cat.", ""), {}, {"empty": False}),
        ("copies", ("We all left early!", "we all left early"), {}, {"copies": False}),
        ("placeholders", ("We left.", "__NULL__"), {"placeholders": True}, {}),
        ("placeholders", ("File %s", "%1$s: {name}"), {"placeholders": True}, {}),
        ("markup", ("Bees", "<title>Bienen</title>"), {"markup": True}, {}),
        ("duplicates", GOOD, {}, {"duplicates": False}),
        ("length", ("one " * 12, "eins " * 12), {"max_words": 11}, {"max_words": 12}),
        ("length", ("Yes.", "Ja."), {"min_words": 3}, {"min_words": 2}),
        ("length", ("a" * 100_000, "Ja."), {}, None),
        ("ratio", ("one " * 10, "eins"), {}, {"max_ratio": 10}),
        ("addresses", ("See www.example.org now", "Siehe dort"), {"addresses": True}, {}),
        ("script", ("A dog runs.", "Собака бежит домой."), {"min_script_share": 0.3}, {}),
        ("language", (GOOD[0], "Le chien traverse la prairie avec son maître."), {"language": True}, {}),
    ],
)
def test_each_rule_drops_and_counts_its_pair_and_is_a_setting(rule, pair, on, off):
    assert clean([GOOD, pair], on) == ([1], {rule: 1})
    if off is not None:
        assert clean([GOOD, pair], off) == ([1, 2], {})


@pytest.mark.parametrize(
    ("language", "sentence"),
    [
        ("zh", "我叫Tom，住在北京。"),
        ("ja", "私は毎朝とても早く起きて、犬と一緒に公園を散歩します。"),
        ("sr", "Pas trči preko livade."),
        ("synsrc", "Пас трчи преко ливаде."),
        ("dz", "རོ་ཁྱི་ཅིག་སྤང་ནང་ལས་རྒྱུགཔ་མས།"),
        ("sr-latn", "Pas trči preko livade."),
    ],
)
def test_sentences_in_their_own_script_are_kept(language, sentence):
    assert clean([(GOOD[0], sentence)], {"min_script_share": 0.5, "max_ratio": 2}, ("en", language)) == ([1], {})


def test_a_side_of_which_moses_leaves_nothing_is_empty():
    assert clean([GOOD, ("A cat.", "\x01")], {}, text=Text(reversible=False)) == ([1], {"empty": 1})


def test_subword_rules():
    settings = Cleaning(max_subwords=10, max_subword_ratio=1.5)
    broken = [
        broken_by_subwords(*(["a"] * length for length in lengths), settings)
        for lengths in [(10, 7), (11, 11), (4, 6), (4, 7)]
    ]
    assert broken == [None, "subword_length", None, "subword_ratio"]


def test_a_pair_that_shares_either_side_with_a_named_set_is_dropped():
    sides = [GOOD, ("a DOG runs across the meadow", "Anders."), ("Other.", "Ein zweiter Satz."), ("Yes.", "Ja.")]
    protected = [Pair(1, *GOOD, ("Ein zweiter Satz!",))]
    assert clean(sides, {}, protected=protected) == ([4], {"overlap": 3})
    assert clean(sides, {}, held_out=[Pair(1, *GOOD)]) == ([3, 4], {"held_out": 1, "shares_held_out": 1})


def test_several_processes_keep_the_same_pairs_as_one():
    chance = random.Random(1)
    sides = [(f"word {chance.randrange(2000)}", "Wort " * chance.randrange(4)) for _ in range(3500)]
    expected = [line for line, pair in enumerate(sides, 1) if pair[1] and sides.index(pair) == line - 1]
    assert clean(sides, {}, processes=2)[0] == clean(sides, {})[0] == expected


def test_the_synthetic_corpus_is_seeded_and_misaligns_only_the_lines_that_it_lists():
    noisy, tidy = (generate(Synthetic(train=400, misaligned=share)) for share in (0.05, 0))
    changed = [one.line for one, other in zip(noisy.sets["train"], tidy.sets["train"], strict=True) if one != other]
    assert changed == noisy.misaligned_lines and len(changed) == 20
    assert noisy == generate(Synthetic(train=400)) != generate(Synthetic(train=400, seed=2))
    assert not {pair.source for pair in noisy.sets["train"]} & {pair.source for pair in noisy.sets["test"]}
