"""One language under all its codes, and the rules that depend on the language."""

import json
import subprocess
import sys

import pytest

from sgcl.corpus.cleaning.language_checks import script_share
from sgcl.corpus.cleaning.language_id import LanguageTest
from sgcl.corpus.cleaning.swapped_sides import sides_are_swapped
from sgcl.corpus.reading import read_lines
from sgcl.corpus.reading.names import find_names
from sgcl.corpus.sacrebleu_sets import check_set
from sgcl.languages import ALIASES_FILE, code_as_typed, primary_code
from sgcl.scripts import is_unspaced, sample_text
from tools.language_aliases import aliases


@pytest.fixture(scope="module")
def ntrex(shared_data):
    return {path.stem: list(read_lines(path))[:100] for path in (shared_data / "ntrex").glob("*.txt")}


def test_codes_of_one_language():
    assert {primary_code(code) for code in ("fr", "FRA", "fre", "fr-CA", "fra_Latn")} == {"fr"}
    assert [primary_code(code) for code in ("cmn_Hans", "arb", "iw", "yue", "synsrc", "src")] == [
        *("zh", "ar", "he", "yue", "synsrc", "src")
    ]
    assert code_as_typed("FRA_Latn") == "fra"
    check_set("wmt14", "eng_Latn", "ger")


def test_the_table_of_aliases_is_that_of_langcodes_and_needs_no_langcodes():
    assert json.loads(ALIASES_FILE.read_text()) == aliases()
    code = "import sys, sgcl.languages as l; print(l.primary_code('deu'), 'langcodes' in sys.modules)"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "de False\n"


@pytest.mark.parametrize(
    ("wanted", "names", "position"),
    [
        ("fr", ("eng_Latn", "fra_Latn"), 1),
        ("fre", ("fr-CA",), 0),
        ("fr", ("fra", "fr-CA"), 1),
        ("zh-TW", ("zho_Hans", "zho_Hant"), 1),
        ("no", ("nn-NO", "nb-NO"), 1),
        ("pt-BR", ("pt-PT",), None),
        ("zh-TW", ("zh-CN",), None),
    ],
)
def test_columns_match_under_any_code(wanted, names, position):
    assert find_names((wanted,), names) == (position,)


def test_the_text_shows_which_languages_have_no_spaces(ntrex):
    unspaced = {code for code, lines in ntrex.items() if is_unspaced(sample_text(lines))}
    assert unspaced == {"dzo", "jpn", "tha", "yue", "zho-CN"}


@pytest.mark.parametrize(
    ("code", "text"), [("deu", "deu"), ("yue", "yue"), ("nso", "nso"), ("sr", "srp-Latn"), ("xyz", "mlt")]
)
def test_the_language_rule_keeps_good_text_and_drops_other_languages(ntrex, code, text):
    foreign = [line for other in ("eng", "fra", "rus") for line in ntrex[other][:15]]
    test = LanguageTest(code, "en", ntrex[text] + foreign)
    assert sum(map(test.is_foreign, ntrex[text])) <= 1
    assert sum(map(test.is_foreign, foreign)) >= 0.8 * len(foreign)


@pytest.mark.parametrize("code", ["de", "nb", "fil"])
def test_a_whole_side_in_another_language_is_not_taken_for_the_norm(ntrex, code):
    assert sum(map(LanguageTest(code, "en", ntrex["fra"]).is_foreign, ntrex["fra"])) >= 90


@pytest.mark.parametrize(("code", "text"), [("de", "deu"), ("zh", "zho-CN"), ("xyz", "mlt")])
def test_swapped_sides_are_told_from_right_ones_and_from_a_wrong_code(ntrex, code, text):
    assert sides_are_swapped(ntrex[text], ntrex["eng"], ("en", code))
    assert not sides_are_swapped(ntrex["eng"], ntrex[text], ("en", code))
    assert not sides_are_swapped(ntrex["rus"], ntrex[text], ("en", code))


def test_a_second_script_counts_only_where_the_corpus_uses_it(ntrex):
    latin, cyrillic = ntrex["srp-Latn"], ntrex["rus"]
    assert script_share("sr", latin)(latin[0]) == 1
    assert script_share("sr", cyrillic + latin[:5])(latin[0]) == 0
    assert script_share("sr-Cyrl", latin)(latin[0]) == script_share("ru", latin)(latin[0]) == 0
