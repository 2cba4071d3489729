"""What `Translator` makes of a line, whatever the model does. tests/model has real models."""

import random
import re
from xml.etree import ElementTree

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from sgcl import UserError
from sgcl.corpus.marks import MARK, marked, unmarked
from sgcl.corpus.pairs import Pair
from sgcl.translate.lines import BATCH_CHARACTERS, BATCH_LINES, in_batches
from sgcl.translate.text_files import TextFiles
from tests.translate.stand_in import WORDS, word_by_word

PLACEHOLDERS = ["%s", "%d", "%5.2f", "{}"]
ATOMS = [*PLACEHOLDERS, "%(name)s", "{count}", "``a = b``", ":func:`len`", "`x`", "<br/>", "&amp;", "🙂", "👨‍👩‍👧"]
ATOMS += ["https://example.org/a?b=c", "me@example.org", "48213", "3600", "77", "①"]
words = st.sampled_from([*WORDS, "Dog.", "CAT,", "(red)", "猫。", "Runs!"])
texts = st.recursive(
    st.lists(words | words | st.sampled_from(ATOMS), min_size=1, max_size=8).map(" ".join),
    lambda inner: (
        st.lists(inner, min_size=2, max_size=3).map(" ".join)
        | st.tuples(st.sampled_from("biu"), inner).map(lambda one: f"<{one[0]}>{one[1]}</{one[0]}>")
    ),
    max_leaves=5,
)


def texts_of(translator, *lines):
    return [result.text for result in translator.translate(lines)]


def unruly(seed):
    """It drops, repeats, moves and glues what it reads, and makes up markup."""

    def model(source):
        rng, candidates = random.Random(f"{seed}{source}"), []
        for _ in range(2):
            tokens = re.findall(r"\w+|\S", word_by_word(source)[0])
            for _ in range(rng.randrange(4)):
                junk = rng.choice([*tokens, "%s", "<b>", "</i>", "`", "②", "3600", "11", "{", "<unk>", ""])
                place = rng.randrange(len(tokens))
                tokens[place : place + rng.randrange(2)] = [junk]
            if rng.random() < 0.3:
                rng.shuffle(tokens)
            candidates.append("".join(token + " " * (rng.random() < 0.8) for token in tokens).strip())
        return candidates

    return model


@settings(max_examples=300, derandomize=True, deadline=None, suppress_health_check=list(HealthCheck))
@given(text=texts, seed=st.integers(0, 99), has_marks=st.booleans())
def test_every_span_survives_any_model(translator, text, seed, has_marks):
    [result] = translator(unruly(seed), has_marks).translate([f"  {text} "])
    assert result.text[:2] == "  " != result.text[1:3] and result.text[-1] == " " and 0 <= result.confidence <= 1
    for atom in ATOMS:
        alone = rf"(?<!\d){atom}(?!\d)" if atom.isdecimal() else re.escape(atom)
        assert atom not in text or len(re.findall(alone, result.text)) == len(re.findall(alone, text)), atom
    unnamed = "|".join(map(re.escape, PLACEHOLDERS))
    assert re.findall(unnamed, result.text) == re.findall(unnamed, text)

    def paths(element):
        return sorted(f"{element.tag}/{path}" for child in element for path in [child.tag, *paths(child)])

    source, translation = (ElementTree.fromstring(f"<r>{one}</r>") for one in (text, result.text))
    assert paths(translation) == paths(source)


def test_the_guarantee_is_seldom_kept_by_giving_up(translator):
    lines = [f"the <b>red dog</b> runs {one} the cat {other} sleeps" for one in ATOMS for other in ATOMS[::3]]
    results = translator(unruly(1)).translate(lines)
    assert sum("forced-span" in result.flags for result in results) > 20
    assert sum(result.text == line for result, line in zip(results, lines, strict=True)) <= 2


@pytest.mark.parametrize("has_marks", [True, False])
@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("\t A dog runs.  The cat sleeps. ", "\t Un chien court.  Le chat dort. "),
        ("A <b>red dog</b> runs to 3.75 %s", "Un <b>rouge chien</b> court to 3.75 %s"),
        ("See [the dog](http://x.org) or `the cat <y>`_", "Voir [le chien](http://x.org) or `le chat <y>`_"),
        ("<p>A dog</p><p>A cat</p>", "<p>Un chien</p><p>Un chat</p>"),
        ("- Open\n  -x    Open a file\n", "- Ouvrir\n  -x    Ouvrir un fichier\n"),
        ("| The dog | Open --red -a |", "| Le chien | Ouvrir --red -a |"),
        ("THE DOG RUNS `in it` STREET.", "LE CHIEN COURT `in it` STRAẞE."),
        ("The Dog Runs", "Le Chien Court"),
        ("The Dog of the Cat", "Le Chien de le Chat"),
        ("See Paris", "Voir Paris"),
    ],
)
def test_words_are_translated_and_all_else_stays(translator, line, expected, has_marks):
    [result] = translator(has_marks=has_marks).translate([line])
    assert (result.text, result.flags) == (expected, [])


@pytest.mark.parametrize(
    ("language", "sentences", "gap"),
    [
        ("en", ["Mr. Dog runs, e.g. to ① now.", "Why?", "① is red."], " "),
        ("zh", ["你好。", "我很好！", "你呢？"], ""),
        ("hi", ["यह घर है।", "वह कुत्ता है।"], " "),
        ("ar", ["كيف حالك؟", "أنا بخير."], " "),
        ("km", ["ខ្ញុំស្រឡាញ់អ្នក។", "អ្នកសុខសប្បាយទេ។"], " "),
    ],
)
def test_a_line_is_translated_sentence_by_sentence(translator, language, sentences, gap):
    model = translator(lambda source: ["".join(["Oui", *MARK.findall(source), "."])], languages=(language, "fr"))
    [text] = texts_of(model, gap.join(sentences).replace("①", "``a. B``"))
    assert model.asked == [sentences] and text.count(". Oui") == len(sentences) - 1


def test_chinese_gets_no_spaces_between_its_sentences(translator):
    assert texts_of(translator(lambda _: ["狗。"], languages=("en", "zh")), "A dog. A cat.") == ["狗。狗。"]


def test_a_line_without_words_never_reaches_the_model(translator):
    lines = ["", " \t", "17", "3.75", "|", "***", "https://example.org/a?b=7", "🙂", "``dog``", "%s: {1}", "<b>7</b>"]
    results = (model := translator()).translate(lines)
    assert [(one.text, one.confidence, one.flags) for one in results] == [(line, 1, []) for line in lines]
    assert not model.asked


def test_the_beam_is_searched_before_force_is_used(translator):
    assert texts_of(translator(lambda _: ["un chien", "② de ①"]), "%(a)s of %(b)s") == ["%(b)s de %(a)s"]
    [swapped] = translator(lambda _: ["② de ①"]).translate(["%s of %d"])
    assert (swapped.text, swapped.flags) == ("%s de %d", ["forced-span"])
    [damaged] = translator(lambda _: ["Avec ``t=2.57`` ici"], has_marks=False).translate(["With ``t=2.75`` here"])
    assert (damaged.text, damaged.flags) == ("Avec ``t=2.75`` ici", ["forced-span"])
    assert texts_of(translator(lambda _: ["2.000 en 9月"], has_marks=False), "2,000 in September") == ["2.000 en 9月"]


def test_no_stand_in_and_no_bare_span_comes_out(translator):
    assert texts_of(translator(lambda _: ["Voir 11 et 11", "Voir 11"], has_marks=False), "See %s") == ["Voir %s"]
    [result] = translator(lambda _: ["①"]).translate(["See %s"])
    assert (result.text, result.confidence, result.flags) == ("See %s", 0, ["forced-span"])


def test_a_sentence_of_very_many_spans_is_cut(translator):
    line = " ".join(f"dog {number}" for number in range(100, 3100))
    [result] = (model := translator(lambda _: ["Non"])).translate([line])
    assert sorted(re.findall(r"\d+", result.text)) == sorted(re.findall(r"\d+", line)) and "dog" not in result.text
    assert max(len(source.split()) for batch in model.asked for source in batch) <= 40


def test_own_patterns_are_kept(translator):
    assert texts_of(translator(protect=["red dog", "(?i)CAT"]), "a red dog, a cat") == ["un red dog, un cat"]
    with pytest.raises(UserError, match="no regular expression"):
        translator(protect=["("])


@pytest.mark.parametrize("has_marks", [True, False])
def test_a_glossary_s_terms_come_out(translator, has_marks):
    glossary = {"thread": "fil d'exécution", "Red Dog": "clebs", "dog": "chien", "2FA": "double facteur", "猫": "minou"}
    cases = {
        "Start a THREAD, a thread and threads.": "Lance un fil d'exécution, un fil d'exécution and threads.",
        "Thread sleeps": "Fil d'exécution dort",
        "START A THREAD": "LANCE UN FIL D'EXÉCUTION",
        "a red  dog, a dog, `dog` and 2fa": "un clebs, un chien, `dog` and double facteur",
        "thread": "fil d'exécution",
    }
    model = translator(has_marks=has_marks, glossary=glossary)
    assert texts_of(model, *cases) == list(cases.values())
    assert "minou" in texts_of(model, "我的猫很好")[0]
    assert "clebs" in texts_of(translator(lambda _: ["Non."], has_marks, glossary=glossary), "See a red dog.")[0]
    # A term that the model gets right by itself needs no second search.
    assert texts_of(model := translator(glossary=glossary), "a dog runs") and model.asked == [["a dog runs"]]


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.tsv", "cat\tminou\n"),
        ("a.csv", "\ufefffr;en\r\nminou;cat\r\n;\r\n"),
        ("a.jsonl", '{"en":"cat","fr":"minou"}'),
    ],
)
def test_a_glossary_is_any_corpus(translator, tmp_path, name, content):
    (tmp_path / name).write_text(content)
    assert texts_of(translator(glossary=tmp_path / name), "a cat") == ["un minou"]


def test_a_glossary_that_contradicts_itself_is_refused(translator, tmp_path):
    (path := tmp_path / "terms.tsv").write_text("cat\tminou\ndog\tchien\ndog\tchien\nCat\tchat\n")
    with pytest.raises(UserError, match=r"terms.tsv, line 4: 'Cat' is 'chat' here, but 'minou' in .*line 1"):
        translator(glossary=path)


@pytest.mark.parametrize(
    ("line", "output", "flags"),
    [
        ("a b c d e f g h i j k l", "le chat et le chat et le chat et le chat", ["loop"]),
        ("no no no no no no no no", "non non non non non non non non", []),
        ("a b c d e f g h i j k l", "non", ["too-short"]),
        ("a dog", "a b c d e f g h i j k l", ["too-long"]),
        ("Ceci est déjà écrit en français, comme vous le voyez.", "a b c d e f g h", ["other-language"]),
    ],
)
def test_flags(translator, line, output, flags):
    assert translator(lambda _: [output]).translate([line])[0].flags == flags


def test_marks_stand_for_the_same_spans_on_both_sides_of_a_share_of_the_pairs():
    pairs = [Pair(n, f"Set ``a`` to {n} or `b`.", f"Mets {n} ou `c` dans ``a``.") for n in range(400)]
    changed = [(pair, one) for pair in pairs if (one := marked(pair)) != pair]
    assert 70 < len(changed) < 130
    for pair, one in changed:
        assert one.source == "Set ① to ② or `b`." and one.target == "Mets ② ou `c` dans ①."
        assert unmarked(one.target, pair) == pair.target


def test_a_tag_is_needed_unless_the_model_has_read_sources_without_one(tmp_path):
    files = TextFiles(None, tmp_path, lambda side: {"<tag:law>": 9, "<tag:news>": 9, "dog": 9})
    with pytest.raises(UserError, match="Give --tag one of: law, news"):
        files.tag_to_use(None)
    assert [files.tag_to_use("Law"), files.tag_to_use("none")] == ["law", None]
    assert files._replace(needs_tag=False).tag_to_use(None) is None


def test_input_is_taken_in_bounded_batches():
    lines = iter(["a"] * (BATCH_LINES + 1) + ["b" * BATCH_CHARACTERS, "c", "d"])
    batches = in_batches(lines)
    assert [len(next(batches)), len(next(batches))] == [BATCH_LINES, 2]
    assert next(lines) == "c"
    assert list(batches) == [["d"]]


@pytest.mark.parametrize(
    ("label", "expected"),
    [
        ("&Open the file", "&Ouvrir le fichier"),
        ("Open the f_ile", "Ouvrir le f_ile"),
        ("O&pen %s...", "&Ouvrir %s..."),
        ("Open _file", "Ouvrir _fichier"),
        ("Sta_rt the dog", "_Lance le chien"),
        ("Open the file(&O)", "Ouvrir le fichier(&O)"),
        ("See R&D", "Voir R&D"),
        ("See &dog;", "Voir &dog;"),
    ],
)
def test_an_access_key_moves_into_the_translation(translator, label, expected):
    assert texts_of(translator(), label) == [expected]


def test_chinese_gets_its_access_key_in_brackets(translator):
    assert texts_of(translator(lambda _: ["打开..."], languages=("en", "zh")), "O&pen...") == ["打开(&P)..."]


@pytest.mark.parametrize("has_marks", [True, False])
@pytest.mark.parametrize(
    "template",
    [
        "{n, plural, one {# @ {dir}} other {# @ {dir}}}",
        "@ {n, plural, offset:1 =0 {@ @} one {@ #} other {{g, select, male {@ @} other {@ @}}}} @",
        "@ one_file_name, __open__, $1, %<one>s @ \\n",
        "@ [@ @][the file] @",
        "- [x] @",
        '[one]: https://example.org "the file"',
        ".. file:: open",
        ".. note:: @ @",
    ],
)
def test_the_syntax_of_messages_and_markup_stays(translator, template, has_marks):
    def model(source):
        return [re.sub(r"[a-z]{2,}", lambda word: "chien" if word[0] == "dog" else "faux", source)]

    assert texts_of(translator(model, has_marks), template.replace("@", "dog")) == [template.replace("@", "chien")]


def test_a_term_may_hold_an_ampersand(translator):
    assert texts_of(translator(glossary={"R&D": "recherche"}), "see the R&D file") == ["voir le recherche fichier"]


def test_a_wrapped_sentence_is_translated_whole_and_wrapped_again(translator):
    model = translator()
    text = "The red dog runs, the red cat sleeps, the red\ndog sleeps.\nOpen the\nfile\n"
    assert texts_of(model, text) == [
        "Le rouge chien court, le rouge chat dort, le rouge\nchien dort.\nOuvrir le\nfichier\n"
    ]
    assert model.asked == [["The red dog runs, the red cat sleeps, the red dog sleeps.", "Open the", "file"]]


def test_a_lost_reason_goes_behind_its_colon(translator):
    assert texts_of(translator(lambda _: ["ouvrir ① :"]), "open %pB: %m") == ["ouvrir %pB : %m"]
