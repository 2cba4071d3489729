"""SentencePiece and reversible text through a whole experiment: criteria, a tag, MERT, translating and exporting."""

import json
import re
import subprocess

import pytest
from sentencepiece import SentencePieceProcessor

from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.tokenization.markers import ESCAPE, JOINER, MARKER
from tests.running import SGCL, TINY, WARM, settings, table
from tests.warm import sgcl

EXPERIMENT = """
extends: starter-cpu
data: {source: en, target: fr, train: {source: a.en, target: a.fr, tag: notes}, hold_out: {valid: 6, test: 6}}
systems: [repaired, mert]
audit: {language: false}
bpe: {model: sentencepiece}
mert: {features: [vanilla, reverse, language_model, lexical, word_count]}
also_rank: [recovery, rarity, norm, cross-entropy, loss, source-gain]
"""
OPTIONS = settings(TINY | WARM | {"training.learning_rate": 0.03, "training.warmup": 5, "training.steps": 40})
NOUNS, PLACES = {"water": "eau", "oil": "huile"}, [one + other for one in "bcdfg" for other in "aeiouyrls"]
PAIRS = [(f"The {a}'s {place} 7:30.", f"L’{b} à {place} 7:30.") for a, b in NOUNS.items() for place in PLACES]
AWKWARD = "L’eau (à 10:30) : https://example.org, fẹ́ràn 👩‍👩‍👧 中文 ▁ @@ <unk>\n\nabx\n"


def piped(text, *words, **options):
    done = subprocess.run([SGCL, *words], input=text, capture_output=True, encoding="utf-8", **options)
    assert done.returncode == 0, done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def folder(tmp_path_factory, warm_python):
    folder = tmp_path_factory.mktemp("pieces")
    for name, side in zip(("a.en", "a.fr"), zip(*PAIRS, strict=True), strict=True):
        (folder / name).write_text("".join(f"{line}\n" for line in side))
    (folder / "e.yaml").write_text(EXPERIMENT)
    sgcl("run", "e.yaml", "evaluate", *OPTIONS, cwd=folder)
    sgcl("export", "e.yaml", "--out", "exported", *settings(WARM), cwd=folder)
    return folder


def test_every_criterion_ranks_and_translations_are_plain_text(folder):
    results = folder / "results/e"
    assert len(table(results / "agreement.tsv")) == 28
    recovered = "\n".join(pair.target for pair in read_pairs(results / "recovery/seed-1/translations.pairs"))
    for text in (recovered, *(path.read_text() for path in results.glob("translations/*/*/*.txt"))):
        assert "L’" in text and not any(mark in text for mark in (JOINER, ESCAPE, MARKER, "▁", "L ’"))
    assert SentencePieceProcessor(model_file=str(results / "bpe/sentencepiece.source.model")).encode("The oil")


@pytest.mark.parametrize("system", ["vanilla", "mert"])
def test_translate_gives_the_workflows_translations(folder, system):
    sources = "".join(f"{pair.source}\n" for pair in read_pairs(folder / "results/e/corpus/held-out.pairs"))
    expected = (folder / f"results/e/translations/{system}/seed-1/held-out.txt").read_text()
    assert piped(sources, "translate", "results/e", "--system", system, "--tag", "Notes", cwd=folder) == expected


def test_an_export_translates_and_cuts_any_text_into_its_own_dictionary_and_back(folder):
    assert json.loads((folder / "exported/model.json").read_text())["format"] == 5
    assert re.search(r"L’\S", piped("The oil's 7:30.\n", "translate", "exported", "--tag", "notes", cwd=folder))
    assert piped("The oil\n\n", "subwords", "exported", "--tag", "notes", cwd=folder).count("<tag:notes> ") == 1
    assert "Its tags are: notes" in sgcl("translate", "e.yaml", "--tag", "news", cwd=folder, status=2)
    cut = piped(AWKWARD, "subwords", "exported", "--side", "target", cwd=folder)
    dictionary = {row.split(" ")[0] for row in (folder / "exported/fairseq/dict.target.txt").read_text().split("\n")}
    assert set(cut.split()) <= dictionary and cut == piped(
        AWKWARD, "subwords", "e.yaml", "--side", "target", cwd=folder
    )
    assert piped(cut, "subwords", "exported", "--side", "target", "--undo", cwd=folder) == AWKWARD


def test_subwords_need_only_the_target_bpe_and_leave_no_known_character_unknown(tmp_path):
    lines = [f"abc {word} {number}" for word in ("abc", "ax", "bx", "xc") for number in range(3)]
    (tmp_path / "a").write_text("".join(f"{line}\n" for line in lines))
    (tmp_path / "b").write_text("".join(f"{number}\n" for number in range(len(lines))))
    corpus = "{source: a, target: b}"
    data = f"{{source: en, target: de, train: {corpus}, valid: {corpus}, test: {{same: {corpus}}}}}"
    more = "text: {reversible: false}\ncleaning: {leaks: false}\nbpe: {merges: 2}"
    (tmp_path / "e.yaml").write_text(f"extends: demo\n{more}\ndata: {data}\n")
    sgcl("run", "e.yaml", "tokenize", cwd=tmp_path)
    assert "Run the target `bpe`" in sgcl("subwords", "e.yaml", cwd=tmp_path, status=2)
    sgcl("run", "e.yaml", "bpe", cwd=tmp_path)
    assert piped("\ufeffabx abc\r\n", "subwords", "e.yaml", cwd=tmp_path) == "a@@ b@@ x abc\n"
