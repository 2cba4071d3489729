"""The public way to translate, over which `sgcl translate` is a thin layer."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack
from pathlib import Path
from typing import Any

import regex

from sgcl.errors import UserError
from sgcl.nmt.decoding.worker import Worker
from sgcl.nmt.devices import Device
from sgcl.runtime.parallel import available_cores
from sgcl.runtime.progress import Progress
from sgcl.translate.exported_model import CARD, exported_model, read_card
from sgcl.translate.glossary import read_glossary
from sgcl.translate.lines import BareTranslator, LineTranslator, Translation, in_batches
from sgcl.translate.searches import Engine

# Unless `machine.threads` is set. With more, the threads would mostly wait for the work on the text.
_THREADS = 4


class Translator:
    """Translates with an exported folder, a results folder, one model's folder, or an experiment's file or preset.

    `glossary` maps terms to their translations, or names a file of them. `protect` has regular expressions, whose
    matches are kept as they are. `settings` is what `--set` takes, such as `{"machine.threads": 8}`.
    """

    def __init__(
        self,
        model: str | Path,
        *,
        glossary: Mapping[str, str] | str | Path | None = None,
        protect: Iterable[str] = (),
        tag: str | None = None,
        system: str | None = None,
        seed: int | None = None,
        settings: Mapping[str, Any] | None = None,
    ) -> None:
        self._patterns = list(map(_compiled, [protect] if isinstance(protect, str) else protect))
        # An exported folder needs no experiment's settings, which take longer to import than its model does to load.
        if (folder := Path(model)).joinpath(CARD).is_file() and not (settings or system or seed is not None):
            self._model, self._machine = exported_model(folder, read_card(folder)), None
        else:
            from sgcl.translate.place import place_of

            place = place_of(str(model), list((settings or {}).items()))
            self._model, self._machine = place.model(system, seed), place.machine
        self.languages = self._model.text.form.source, self._model.text.form.target
        self._tag = self._model.text.tag_to_use(tag)
        self._glossary = read_glossary(glossary, self.languages) if glossary else None
        is_bare = (settings or {}).get("evaluation.bare")
        if is_bare and (glossary or protect):
            raise UserError("`evaluation.bare` gives the model's own output, so it takes no glossary or patterns")
        self._kind = BareTranslator if is_bare else LineTranslator
        self._lines: LineTranslator | None = None
        self._process = ExitStack()

    def __enter__(self) -> "Translator":
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def close(self) -> None:
        """Frees the model, and ends its process if it has one."""
        self._lines = None
        self._process.close()

    def load(self) -> LineTranslator:
        """Loads the model now, and not for the first text."""
        self._lines = self._lines or self._kind(self._model.text, self._model.load(self._engine()))
        return self._lines

    def translate(
        self, texts: Iterable[str], protect: Sequence[str] = (), progress: Progress | None = None
    ) -> list[Translation]:
        """A translation for each text, which may have several sentences and lines. `protect` adds patterns."""
        if isinstance(texts, str):
            raise TypeError("translate() takes a list of texts, such as [text]")
        patterns, results = [*self._patterns, *map(_compiled, protect)], []
        for batch in in_batches(texts):
            results += self.load().translate(batch, [self._tag] * len(batch), self._glossary, patterns)
            if progress:
                progress.advance(len(batch))
        return results

    def translate_path(
        self, source: str | Path | None, target: str | Path | None, encoding: str = "utf-8", jsonl: bool = False
    ) -> Counter[str]:
        """Translates a text, PO or XLIFF file, or a folder of them. None stands for standard input or output.

        It counts each flag, and what was `translated`, `flagged`, `reused` from a confirmed entry and `left out`.
        """
        from sgcl.translate.documents.files import translate_path

        return translate_path(self, Path(source) if source else None, target, encoding, jsonl)

    def _engine(self) -> Engine:
        if not (self._model.needs_fairseq or (self._machine and self._machine.gpus)):
            if self._machine and "threads" in self._machine.model_fields_set:
                return Worker(Device(0, self._machine.threads))
            return Worker(Device(0, min(_THREADS, available_cores())))
        from sgcl.config.machine import Machine
        from sgcl.runtime.model_process import ModelProcess

        return self._process.enter_context(ModelProcess.here(self._machine or Machine()))


def _compiled(pattern: str) -> regex.Pattern:
    try:
        return regex.compile(pattern)
    except regex.error as error:
        raise UserError(f"--protect '{pattern}' is no regular expression: {error}") from None
