"""A validation or test set under the decoder of `mert`. It is decoded once, and then translated under any weights."""

from collections.abc import Mapping
from pathlib import Path

import numpy as np

from sgcl.corpus.pairs import read_pairs
from sgcl.corpus.subwords.tags import split_tag
from sgcl.corpus.text_form import TextForm
from sgcl.mert.kbest.lists import Lists
from sgcl.mert.kbest.sentence_lists import SentenceLists
from sgcl.mert.neural_decoder import Candidate, NeuralDecoder, plain_ensemble
from sgcl.translate.alternatives import Alternatives, alternatives_of
from sgcl.translate.lines import Search
from sgcl.translate.sets import translator_of
from sgcl.translate.text_files import TextFiles, dictionaries_in


class CombinedSet:
    def __init__(self, corpus: Path, subwords: Path, decoder: NeuralDecoder, form: TextForm | None, codes: Path | None):
        """`corpus` and `subwords` are one set: as it was read, and after BPE. Without `form` it is translated bare."""
        self._raw, self._sources = ([pair.source for pair in read_pairs(path)] for path in (corpus, subwords))
        self._tags, self._decoder = [split_tag(source)[0] for source in self._sources], decoder
        self._text = form and codes and TextFiles(form, codes.parents[1], dictionaries_in(decoder.parts.weights))
        self.known: dict[str, list[Candidate]] = {}

    def translated(self, weights: dict[str, float], first: int | None = None) -> list[str]:
        """With `first`, only so many candidates of each list compete."""
        search = self._search(weights, first)
        if self._text:
            return translator_of(self._raw, self._tags, self._text)(search, range(len(self._raw)))
        return [line for line, _ in self._bare(search)]

    def by_plain_ensemble(self, beam: int) -> list[str]:
        return self.translated(plain_ensemble(self._decoder.parts, beam).weights, first=beam)

    def lists(self, weights: dict[str, float], fixed: Mapping[int, str] = {}) -> SentenceLists:
        """Each list begins with the candidate that these weights choose. A `fixed` line has only that translation."""
        search, labels = self._search(weights), self._decoder.parts.labels
        found = alternatives_of(self._raw, self._tags, self._text, search) if self._text else self._bare(search)
        lines, lists = [], []
        for number, (line, sentences) in enumerate(found):
            if number in fixed:
                line, sentences = fixed[number], []
            own = [self._with_features(sentence) for sentence in sentences] or [[(line, [0.0] * len(labels))]]
            lists += own
            lines += [number] * len(own)
        texts, features = zip(*(row for rows in lists for row in rows), strict=True)
        numbers = np.arange(len(lists)).repeat([*map(len, lists)])
        return SentenceLists(Lists(numbers, texts, features, labels), np.array(lines))

    def _with_features(self, sentence: Alternatives) -> list[tuple[str, list[float]]]:
        features = {one.subwords: one.features for one in self.known[sentence.source]}
        return [(line, features[subwords]) for subwords, line in sentence.lines.items()]

    def _search(self, weights: dict[str, float], first: int | None = None) -> Search:
        def search(sources: list[str], raw: list[str]) -> list[list[tuple[str, float]]]:
            new = {source: text for source, text in zip(sources, raw, strict=True) if source not in self.known}
            self.known.update(zip(new, self._decoder.lists([*new], [*new.values()]), strict=True))
            return [self._decoder.ranked(self.known[source][:first], weights) for source in sources]

        return search

    def _bare(self, search: Search) -> list[tuple[str, list[Alternatives]]]:
        found = []
        for source, ranked in zip(self._sources, search(self._sources, self._raw), strict=True):
            texts = {one.subwords: one.text for one in self.known[source]}
            found.append((texts[ranked[0][0]], [Alternatives(source, {one: texts[one] for one, _ in ranked})]))
        return found
