"""Whether a corpus has its languages the wrong way round. Unlike the audit's identifier, CLD2 takes no time to load."""

from collections.abc import Sequence

import pycld2
import regex

from sgcl.languages import primary_code

_IDENTIFIABLE = {primary_code(code) for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
# CLD2 calls Bokmål `no`, and takes written Cantonese and Wu for Mandarin.
_LABELLED_AS = {"yue": "zh", "wuu": "zh", "nb": "no"}
# Identification is little better than a guess on fewer bytes.
_SHORTEST_IDENTIFIABLE = 30
_FEWEST_SENTENCES, _MOST_SENTENCES = 5, 500
# CLD2 refuses control characters.
_NOT_WORDS = regex.compile(r"[^\p{L}\p{M} '’]+")


def sides_are_swapped(sources: Sequence[str], targets: Sequence[str], languages: tuple[str, str]) -> bool:
    """Whether each language that CLD2 knows fills the wrong side of this sample, and is rare on its own."""
    codes = [_LABELLED_AS.get(code, code) for code in map(primary_code, languages)]
    known = [(side, code) for side, code in enumerate(codes) if code in _IDENTIFIABLE]
    labels = [_labels(sources), _labels(targets)]
    if not known or min(map(len, labels)) < _FEWEST_SENTENCES:
        return False
    shares = [[labels[place].count(code) / len(labels[place]) for place in (side, 1 - side)] for side, code in known]
    return all(on_wrong_side > max(0.6, 3 * on_own_side) for on_own_side, on_wrong_side in shares)


def _labels(sample: Sequence[str]) -> list[str]:
    texts = [text for text in sample if len(text.encode()) >= _SHORTEST_IDENTIFIABLE]
    words = (_NOT_WORDS.sub(" ", text) for text in texts[:: len(texts) // _MOST_SENTENCES + 1])
    found = (pycld2.detect(text, isPlainText=True, bestEffort=True) for text in words)
    return [primary_code(ranking[0][1]) for _, _, ranking in found]
