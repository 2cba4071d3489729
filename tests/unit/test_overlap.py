"""What counts as the same sentence and as a near copy, and the sets that are held out by those rules."""

import random
import unicodedata
from collections import Counter
from itertools import product

import pytest

from sgcl.config.data import Synthetic
from sgcl.config.text import Cleaning
from sgcl.corpus.cleaning.held_out import draw_unchecked
from sgcl.corpus.cleaning.overlap import Copies, Sentences, guarded, sentence_key
from sgcl.corpus.generated.synthetic import generate
from sgcl.corpus.pairs import Pair, format_pair, read_pairs, write_pairs
from sgcl.corpus.reading import read_lines
from sgcl.errors import UserError
from sgcl.steps.text import hold_out


@pytest.mark.parametrize(
    ("one", "other"),
    [
        ("The door is open.", "the  DOOR is open"),
        ("Straße — „gesperrt“!", 'STRASSE "gesperrt"'),
        ("Işık açık.", "ışık AÇIK"),
        ("İyi", "iyi"),
        ("Un thé glacé\u00a0?", unicodedata.normalize("NFD", "Un thé glacé?")),
        ("ﬁle ＡＢＣ", "file abc"),
        ("Invoice 17 is due on 3.4.", "Invoice 2,048 is due on ٣"),
        ("Cannot copy %s to %(place)s.", "Cannot copy {0} to $HOME."),
        ('Press <a href="x">here</a>.', "Press <b>here</b>"),
        ("Ver\u00adsicherung", "Versicherung"),
        ("第3章很长。", "第 12 章 很长"),
        ("42", "42."),
    ],
)
def test_these_are_the_same_sentence(one, other):
    assert sentence_key(one) == sentence_key(other)


@pytest.mark.parametrize(
    ("one", "other"),
    [("42", "17"), ("%s", "%d"), ("***", "..."), ("schon", "schön"), ("Call ``len``.", "Call ``abs``."), ("कि", "की")],
)
def test_these_are_different_sentences(one, other):
    assert sentence_key(one) != sentence_key(other)


def test_a_sentence_counts_on_either_side_and_an_empty_one_on_none():
    sentences = Sentences([Pair(1, "A dog.", "Ein Hund.", ("Ein Köter.",)), Pair(2, "", "Leer.")])
    assert sentences.shares_with(Pair(1, "Ein Hund.", "x")) and "ein köter" in sentences
    assert not sentences.shares_with(Pair(1, "", "Eine Katze.")) and "" not in sentences


def test_without_the_leak_rule_only_the_wording_of_the_same_side_counts():
    wordings = guarded([Pair(1, "Room 1.", "Raum 1.")], Cleaning(leaks=False))
    assert ["raum 1" in wordings, "Raum 2." in wordings, "Room 1." in wordings] == [True, False, False]


def is_near(one, other):
    first, second = Counter(one.split()), Counter(other.split())
    return one != other and bool(first & second) and max((first - second).total(), (second - first).total()) <= 1


@pytest.mark.parametrize("processes", [1, 2])
def test_copies_and_near_copies_are_those_of_brute_force(processes):
    rng = random.Random(1)
    lines = [" ".join(rng.choices("abcdefghijklmnopqrstuvwxyzäöüéèàçñ", k=rng.randint(1, 7))) for _ in range(1400)]
    wanted, corpus = lines[:200], lines[200:]
    copies = Copies(Pair(0, line, "") for line in wanted)
    copies.count((format_pair(Pair(1, line, "")) for line in corpus), processes)
    found = [(copies.of(Pair(0, line, "")), copies.are_near(Pair(0, line, ""))) for line in wanted]
    assert found == [(corpus.count(line), any(is_near(line, other) for other in corpus)) for line in wanted]
    assert len({(bool(count), near) for count, near in found}) >= 3


def test_in_a_script_without_spaces_a_character_is_a_word():
    near, far = Pair(0, "我今天去学校。", ""), Pair(0, "他明天去学校。", "")
    copies = Copies([near, far])
    copies.count(["1\t我昨天去学校。\t"], 1)
    assert (copies.are_near(near), copies.are_near(far)) == (True, False)


def held_out(folder, name, pairs, size, seed=1, taken=(), languages=("synsrc", "syntgt")):
    write_pairs(folder / "corpus", pairs)
    hold_out.main(folder / "corpus", [folder / one for one in taken], size, seed, 1, folder / name, languages)
    return list(read_pairs(folder / name))


def test_held_out_pairs_are_sound_and_have_no_near_copy(shared_data, tmp_path):
    sides = (list(read_lines(shared_data / f"multi30k/train.{side}.gz"))[:1500] for side in ("en", "de"))
    sound = list(zip(*sides, strict=True))
    near = [(f"Look: {source}", f"Da: {target}") for source, target in sound[:400]]
    noise = [(source, source) for source, _ in sound[1200:1300]]
    noise += [(sound[place][0], sound[place - 700][1][::-1]) for place in range(1300, 1400)]
    noise += [(sound[place][0], sound[2899 - place][1]) for place in range(1400, 1500)]
    pairs = [Pair(line, *pair) for line, pair in enumerate([*sound[:1200], *near, *noise], 1)]
    valid = held_out(tmp_path, "valid", pairs, 150, languages=("en", "de"))
    test = held_out(tmp_path, "test", pairs, 150, taken=["valid"], languages=("en", "de"))
    lines = {pair.line for pair in valid + test}
    assert len(lines) == 300 and not lines & {*range(1, 401), *range(1201, 1701)}
    # By chance, 60 would be noise.
    assert sum(line > 1700 for line in lines) <= 6


def test_held_out_sets_depend_on_the_seed_and_not_on_order_or_unicode_form(tmp_path):
    pairs = generate(Synthetic(train=90, misaligned=0)).sets["train"]
    split = [pair.rewritten(lambda text: unicodedata.normalize("NFD", text)) for pair in pairs]
    first, *same, other = (
        {pair.line for pair in held_out(tmp_path, "valid", corpus, 8, seed)}
        for corpus, seed in ((pairs, 1), (pairs[::-1], 1), (split, 1), (pairs, 2))
    )
    assert len(first) == 8 and same == [first, first] and other != first


def test_a_common_template_stays_in_training_and_a_corpus_of_one_template_is_refused(tmp_path):
    orders = [Pair(line, f"Order {line} has come.", f"Auftrag {line} ist da.") for line in range(100, 300)]
    pairs = generate(Synthetic(train=20, misaligned=0)).sets["train"] + orders
    assert max(pair.line for pair in held_out(tmp_path, "valid", pairs, 22)) <= 20
    with pytest.raises(UserError, match="too alike"):
        held_out(tmp_path, "valid", orders, 5)


def test_a_corpus_of_near_copies_alone_still_gives_a_set(tmp_path):
    pairs = [Pair(n, f"Order {a} for {b}", f"{a} an {b}") for n, (a, b) in enumerate(product("abcdefg", "tuvwxyz"), 1)]
    assert len(held_out(tmp_path, "valid", pairs, 4)) == 4


def test_the_unchecked_draw_is_the_one_that_stored_experiments_rest_on():
    rng = random.Random(1)
    pairs = [Pair(line, f"s{rng.randrange(400)}", f"t{rng.randrange(400)}") for line in range(1, 1001)]
    valid = draw_unchecked(pairs, 5, 1, [])
    assert [pair.line for pair in valid + draw_unchecked(pairs, 5, 1, valid)] == [
        68,
        121,
        705,
        731,
        856,
        84,
        270,
        329,
        410,
        992,
    ]
