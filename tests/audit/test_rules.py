"""The rules that need no model: copies, tags, and what differs between the sides. Cleaning shares the first two."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from sgcl.audit.rules import Rules
from sgcl.config.audit import Audit
from sgcl.config.text import Cleaning, Text
from sgcl.corpus.cleaning.rules import Cleaner
from sgcl.corpus.pairs import Pair

SAMPLE = [("Open the file by name.", "Öffne die Datei über den Namen.")] * 12
RULES = Rules(SAMPLE, ("en", "de"), Audit())
COPIES_AND_TAGS = [
    ("7", "7", ""),
    ("3,400.25", "3.400,25", ""),
    ("utf-16-be, utf-32-be, utf-32-le", "utf-16-be, utf-32-be, utf-32-le", ""),
    ("Wi-Fi", "Wi-Fi", ""),
    ("HTML links", "HTML-Links", ""),
    ("Lake Tahoe", "Lake Tahoe", ""),
    (":func:`os.path.join` or MAX_PATH", ":func:`os.path.join` or MAX_PATH", ""),
    ("%s: %d", "%s : %d", ""),
    ("File", "File", ""),
    ("Open file", "Open file", "copied"),
    ("We sell fresh bread on Sundays.", "We sell fresh bread on Sundays", "copied"),
    ("Hold <Shift> and click.", "Halte <Umschalt> und klicke.", ""),
    ("Hold <Shift> and click.", "Halte die Umschalttaste und klicke.", ""),
    ('See <a href="x" title="Help">this</a>.', 'Siehe <A href="x" title="Hilfe">hier</A>.', ""),
    ("Do it <b>now</b>.", "Tu es <i>jetzt</i>.", "tags differ"),
    ("Do it now.", "Tu es jetzt.<br/>", "tags differ"),
    ("A green door", "Eine gr&uuml;ne T&uuml;r", "tags differ"),
    ("A green door", "__NULL__", "placeholder"),
    ("A green door", "%s", "placeholder"),
]


@pytest.mark.parametrize(
    "source, target, reason",
    [
        *COPIES_AND_TAGS,
        ("We need 130 chairs.", "Wir brauchen 180 Stühle.", "numbers differ"),
        ("Take 50 mg.", "Nimm 500 mg.", "numbers differ"),
        ("Take 2.5 mg.", "Nimm 25 mg.", "numbers differ"),
        ("Take 0.5 mg.", "Nimm 0,05 mg.", "numbers differ"),
        ("Take 2.5 mg.", "Nimm 5,2 mg.", "numbers differ"),
        ("In the 1980s", "In den 90er Jahren", "numbers differ"),
        ("On 04.04.2021", "Am 04.05.2021", "numbers differ"),
        ("On March 4, 2021", "Am 05.03.2021", "numbers differ"),
        ("Call 555-123456.", "Wähle 555 12 34 65.", "numbers differ"),
        ("It won 3 of 3 games.", "Es gewann 3 von 4 Spielen.", "numbers differ"),
        ("It costs 4,000.", "Es kostet 4.500.", "numbers differ"),
        ("Drive 60 miles.", "Fahre 70 km.", "numbers differ"),
        ("Come at 7 pm.", "Komm um 19:30 Uhr.", "numbers differ"),
        ("In May 2015", "去年5月", ""),
        ("Room 12", "Raum ١٣", "numbers differ"),
        ("Hello %s, {count} left", "Hallo %d, {count} übrig", "placeholders differ"),
        ("Hello {name}", "Hallo {user}", "placeholders differ"),
        ("Call :func:`seek` first.", "Rufe erst :func:`tell` auf.", "code differs"),
        ("Use :func:`min`, not :func:`max`.", "Nimm :func:`min`, nicht :func:`min`.", "code differs"),
        ("Call ``close()`` to flush.", "Rufe ``flush()`` auf.", "code differs"),
        ("Write to ann@example.org.", "Schreibe an bob@example.org.", "addresses differ"),
    ],
)
def test_the_reason_of_a_rule(source, target, reason):
    assert RULES.inspect((source, target)).broken_rule.label == reason


@pytest.mark.parametrize(
    "source, target",
    [
        ("About 12,500 came.", "Etwa 12 500 kamen."),
        ("About 12,500 came.", "Etwa 12'500 kamen."),
        ("It costs 1,200.50 or 5.00.", "Es kostet 1200,5 oder 5."),
        ("From 8:15 am to 5 pm", "Von 8.15 bis 17 Uhr"),
        ("On 03/07/2019", "Am 7.3.2019"),
        ("On March 4, 2021", "Am 04.03.2021"),
        ("In the 1990s", "In den 90er Jahren"),
        ("The season 2018-19", "Die Saison 2018/2019"),
        ("At 12:30 am", "Um 00:30 Uhr"),
        ("At 5 o'clock", "Um 17 Uhr"),
        ("Until 1,15 p.m.", "Bis 13.15 Uhr"),
        ("Call 030 1234567.", "Wähle 030 123 45 67."),
        ("Visit www.Example.org", "Besuche www.example.org"),
        ("Some 2.5 million", "Etwa 2.500.000"),
        ("Some 2.5 million, and 12,000", "约250万，和1万2000"),
        ("Room 12", "Raum ١٢"),
        ("Drive 60 miles.", "Fahre 97 km."),
        ("It has 40 m2.", "Es hat 40 m²."),
        ("Only 5 dogs", "Nur fünf Hunde"),
        ("Half is 50%.", "Yarısı %50."),
        ("%s has %-5d and {x:>3}", "%2$d hat %1$s und {x}"),
        ("%b %e, %l:%M %p", "%e. %b, %H:%M"),
        ("Pass ``file_name``.", "Übergib ``datei_namen``."),
        ("See :class:`Task`.", "Siehe :class:`Aufgaben <Task>`."),
        ("See https://example.org/en/help", "Siehe https://example.org/de/hilfe"),
    ],
)
def test_another_spelling_is_nothing_to_mend(source, target):
    for pair in [(source, target)] + [(target, source)] * (not any(sign in source for sign in "`%/")):
        assert not [str(one) for one in RULES.inspect(pair).differences if one.is_worth_mending]


def test_what_one_side_lacks_is_listed_and_breaks_no_rule():
    found = RULES.inspect(("In 1987, %s left.", "Damals ging er."))
    assert not found.broken_rule and [str(one) for one in found.differences if one.is_worth_mending] == [
        "numbers differ: 1987 in the source",
        "placeholders differ: %s in the source",
    ]


def test_close_languages_may_share_a_whole_sentence():
    close = [(f"{a}x {b}y og {a}{b} ikke", f"{a}x {b}y og {a}{b} ej") for a in "abcdefghij" for b in "klmnopqrst"]
    copy = ("Filen findes allerede her",) * 2
    assert RULES.inspect(copy).broken_rule and not Rules(close, ("nb", "da"), Audit()).inspect(copy).broken_rule


SIGNS = [*"0019 .,:%{}<>`/²٣万", "%s", ":a:`", " pm", " ft", "<b>", "&x;", "a.bc"]
TEXT = st.lists(st.sampled_from(SIGNS), max_size=14).map("".join)


@given(TEXT, TEXT)
def test_no_text_breaks_the_rules_and_none_differs_from_itself(source, target):
    RULES.inspect((source, target))
    assert not RULES.inspect((source, source)).differences


@pytest.mark.parametrize("strict", [False, True])
def test_cleaning_judges_copies_tags_and_short_pairs_alike_unless_it_is_strict(strict):
    settings = Cleaning(markup=True, placeholders=True, max_ratio=3, strict=strict)
    cleaner = Cleaner(("en", "de"), Text(), settings, [], [], [Pair(0, *pair) for pair in SAMPLE])
    cases = [*COPIES_AND_TAGS, ("Undo", "Die letzte Änderung rückgängig machen", "")]
    kept = [source for source, target, _ in cases if isinstance(next(cleaner.verdicts(Pair(1, source, target))), Pair)]
    assert kept == ([] if strict else [source for source, _, reason in cases if not reason])
