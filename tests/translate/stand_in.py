"""A translator around a model that is a plain function of its source, so that tests know the right answer."""

import zlib
from types import SimpleNamespace

import regex

from sgcl import Translator
from sgcl.corpus.marks import MARKS
from sgcl.translate import translator as module
from sgcl.translate.searches import Model
from sgcl.translate.text_files import TextFiles

_ENGLISH = "a the dog cat runs sleeps file files open one red start thread street see of"
_FRENCH = "un le chien chat court dort fichier fichiers ouvrir un rouge lance tâche straße voir de"
WORDS = dict(zip(_ENGLISH.split(), _FRENCH.split(), strict=True))


def word_by_word(source):
    """Like a real model, it knows a word only in lower case, or with a capital at the start."""

    def translated(match):
        word = WORDS.get(match[0] if match.start() else match[0][0].lower() + match[0][1:], match[0])
        return word.capitalize() if match[0][0].isupper() and word != match[0] else word

    return [regex.sub(r"\p{L}+", translated, source)]


def translator_with(monkeypatch, tmp_path, model=word_by_word, has_marks=True, languages=("en", "fr"), **options):
    """`model` gives the candidates of a source. `asked` collects the batches that it got."""
    form = SimpleNamespace(source=languages[0], target=languages[1])
    form.encoder, form.decoder = (lambda *_: lambda text: " ".join(text.split())), (lambda: str)
    dictionary = dict.fromkeys([*WORDS, "Paris", *MARKS[: 9 * has_marks]], 100)
    asked = []

    def search(sources, _):
        asked.append(sources)
        return [[(one, -(zlib.crc32(one.encode()) % 100) / 100) for one in model(source)] for source in sources]

    found = Model(TextFiles(form, tmp_path, lambda side: dictionary), lambda engine: search, needs_fairseq=False)
    form.subword_model = "subword-nmt"
    (folder := tmp_path / "model").mkdir(exist_ok=True)
    (folder / "model.json").touch()
    monkeypatch.setattr(module, "read_card", lambda _: SimpleNamespace(beam=5))
    monkeypatch.setattr(module, "exported_model", lambda *_: found)
    translator = Translator(folder, **options)
    translator.asked = asked
    return translator
