"""The lines that MERT tunes on are those that translating would give."""

from sgcl.translate.alternatives import alternatives_of
from tests.translate.stand_in import translator_with, word_by_word


def test_each_candidate_stands_in_its_line_with_its_spans_and_case(monkeypatch, tmp_path):
    def model(source):
        [right] = word_by_word(source)
        return ["Rien.", right, right.replace("chien", "loup").replace("court", "vole")]

    text, load, _ = translator_with(monkeypatch, tmp_path, model)._model
    lines = ["- The dog sleeps `x`. The cat runs %d.", "***", "THE DOG RUNS"]
    found = alternatives_of(lines, [None] * 3, text, load(None))
    assert [line for line, _ in found] == ["- Le chien dort `x`. Le chat court %d.", "***", "RIEN."]
    assert [[[*sentence.lines.values()] for sentence in sentences] for _, sentences in found] == [
        [
            [found[0][0], "- Le loup dort `x`. Le chat court %d."],
            [found[0][0], "- Le chien dort `x`. Le chat vole %d."],
        ],
        [],
        [["RIEN.", "LE CHIEN COURT", "LE LOUP VOLE"]],
    ]
