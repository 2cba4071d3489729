"""A seeded, synthetic language pair, which lets the whole workflow run without a download.

The source is verb-medial, with adjectives before nouns, prepositions, and a plural ending. The target is verb-final,
with adjectives after nouns and postpositions. Its articles and adjectives agree with the noun's gender and number, and
its verbs with the subject. Word frequencies follow Zipf's law, so some words are rare, and some have two translations.
"""

import itertools
import random
from typing import NamedTuple

from sgcl.config.data import Synthetic
from sgcl.corpus.pairs import Pair

Phrase = tuple[list[str], list[str]]
_LEXICON_SIZES = {"noun": 160, "verb": 50, "adjective": 50, "adverb": 12, "adposition": 6}
_SHARE_WITH_TWO_TRANSLATIONS = 0.25
_ARTICLES = [("ul", "uli"), ("an", "ane"), ("ot", "oto")]
_ADJECTIVE_ENDINGS = [("u", "ui"), ("a", "ae"), ("o", "oe")]


class _Word(NamedTuple):
    source: str
    translations: list[str]
    gender: int


class SyntheticCorpus(NamedTuple):
    sets: dict[str, list[Pair]]
    misaligned_lines: list[int]


class _Language:
    def __init__(self, rng: random.Random) -> None:
        self._rng = rng
        sources, targets = self._stems("bdgklmnprt", "aeiou"), self._stems("cfhjqvwxyz", "aäeioöu")
        self._lexicon = {
            kind: [
                _Word(
                    sources.pop(),
                    [targets.pop() for _ in range(1 + (rng.random() < _SHARE_WITH_TWO_TRANSLATIONS))],
                    rng.randrange(len(_ARTICLES)),
                )
                for _ in range(size)
            ]
            for kind, size in _LEXICON_SIZES.items()
        }

    def sentence(self) -> tuple[str, str]:
        source, target = self._clause()
        if self._rng.random() < 0.2:
            more_source, more_target = self._clause()
            source, target = [*source, "and", *more_source], [*target[:-1], target[-1] + ",", "ek", *more_target]
        return " ".join(source).capitalize() + ".", " ".join(target).capitalize() + "."

    def _stems(self, consonants: str, vowels: str) -> list[str]:
        stems = ["".join(letters) for letters in itertools.product(consonants, vowels, consonants, vowels, consonants)]
        return self._rng.sample(stems, 2 * sum(_LEXICON_SIZES.values()))

    def _word(self, kind: str) -> tuple[str, str, int]:
        words = self._lexicon[kind]
        [word] = self._rng.choices(words, [1 / rank for rank in range(1, len(words) + 1)])
        return word.source, word.translations[-1 if self._rng.random() < 0.3 else 0], word.gender

    def _noun_phrase(self, plural: bool) -> Phrase:
        noun, translation, gender = self._word("noun")
        source, target = [noun + "s" * plural], [_ARTICLES[gender][plural], translation + "im" * plural]
        for _ in range(self._rng.choice([0, 0, 0, 1, 1, 2])):
            adjective, translation, _ = self._word("adjective")
            source.insert(0, adjective)
            target.append(translation + _ADJECTIVE_ENDINGS[gender][plural])
        return ["the", *source], target

    def _clause(self) -> Phrase:
        rng = self._rng
        plural = rng.random() < 0.3
        source, target = self._noun_phrase(plural)
        verb, translated_verb, _ = self._word("verb")
        source.append(verb)
        for adposition in [None] * (rng.random() < 0.8) + [self._word("adposition")] * (rng.random() < 0.4):
            phrase, translation = self._noun_phrase(rng.random() < 0.3)
            source += [adposition[0], *phrase] if adposition else phrase
            target += [*translation, adposition[1]] if adposition else translation
        if rng.random() < 0.3:
            adverb, translated_adverb, _ = self._word("adverb")
            source.append(adverb)
            target.append(translated_adverb)
        return source, [*target, translated_verb + ("en" if plural else "et")]


def generate(settings: Synthetic) -> SyntheticCorpus:
    """The sets `train`, `valid` and `test`, which share no source."""
    rng = random.Random(settings.seed)
    language = _Language(rng)
    seen: set[str] = set()

    def new_pairs(count: int) -> list[Pair]:
        pairs: list[Pair] = []
        while len(pairs) < count:
            source, target = language.sentence()
            if source not in seen:
                seen.add(source)
                pairs.append(Pair(len(pairs) + 1, source, target))
        return pairs

    train = new_pairs(settings.train)
    misaligned = sorted(rng.sample(range(settings.train), round(settings.misaligned * settings.train)))
    for index, stranger in zip(misaligned, new_pairs(len(misaligned)), strict=True):
        train[index] = train[index]._replace(target=stranger.target)
    sets = {"train": train, "valid": new_pairs(settings.valid), "test": new_pairs(settings.test)}
    return SyntheticCorpus(sets, [train[index].line for index in misaligned])
