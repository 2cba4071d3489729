"""How well the audit finds generated noise, and how quiet it is on clean corpora, with default settings.

    python benchmarks/audit_quality.py DATA MIXED [CASE...]

DATA is the folder of real corpora, and MIXED one with train.*, news.* and the label of each pair in kinds.txt.
"""

import argparse
import logging
from collections.abc import Callable
from pathlib import Path
from random import Random

import numpy as np
from tabulate import tabulate

from sgcl.audit.auditing import audit
from sgcl.audit.verdicts import RawCorpus
from sgcl.config.audit import Audit
from sgcl.config.corpus import Corpus
from sgcl.config.data import Noise
from sgcl.corpus.generated.noise import with_noise
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus, read_lines
from sgcl.metrics.auc import auc

# Pairs with their labels. Those labelled `clean` and `news` are no noise.
Labelled = list[tuple[Pair, str]]


def clean(source: Path, target: Path, label: str = "clean") -> Labelled:
    return [(pair, label) for pair in read_corpus(Corpus(source=str(source), target=[str(target)]), "xx", "yy")]


def noisy(corpus: Labelled, **shares: float) -> Labelled:
    spoilt = with_noise(lambda: (pair for pair, _ in corpus), len(corpus), Noise(**shares))
    return [(pair, kind or "clean") for pair, kind in spoilt]


def unforeseen(corpus: Labelled, foreign: Labelled) -> Labelled:
    """Six kinds that no decoy imitates, in 4% of the pairs each. `foreign` has other translations of the sources."""
    rng, texts = Random(2), [pair.target for pair, _ in corpus]
    words = [word for text in texts for word in text.split()]
    edits: dict[str, Callable[[list[str], int], list[str]]] = {
        "start lost": lambda own, row: own[len(own) // 2 :],
        "sentence added": lambda own, row: own + rng.choice(texts).split(),
        "words replaced": lambda own, row: [rng.choice(words) if rng.random() < 0.5 else word for word in own],
        "words lost": lambda own, row: [word for word in own if rng.random() < 0.5] or own[:1],
        "stuck in a loop": lambda own, row: own[:3] * (len(own) // 3 + 1),
        "third language": lambda own, row: foreign[row][0].target.split(),
    }
    kinds = rng.choices([*edits, "clean"], [4] * len(edits) + [100 - 4 * len(edits)], k=len(corpus))
    return [
        (pair._replace(target=" ".join(edits[kind](pair.target.split(), row))) if kind in edits else pair, kind)
        for row, ((pair, _), kind) in enumerate(zip(corpus, kinds, strict=True))
    ]


def cases(data: Path, mixed: Path) -> dict[str, Callable[[], tuple[str, list[Labelled]]]]:
    """Each gives the target language and the corpora. The source is English."""

    def multi30k(language: str) -> Labelled:
        return clean(data / "multi30k/train.en.gz", data / f"multi30k/train.{language}.gz")

    def tatoeba() -> Labelled:
        rows = (data / "tatoeba/cmn.txt").read_text().splitlines()
        return [(Pair(line, *row.split("\t")[:2]), "clean") for line, row in enumerate(rows, 1)]

    def mix() -> list[Labelled]:
        pairs = [pair for pair, _ in clean(mixed / "train.en", mixed / "train.de")]
        labelled = list(zip(pairs, read_lines(mixed / "kinds.txt"), strict=True))
        return [labelled, clean(mixed / "news.en", mixed / "news.de", "news")]

    def tico() -> Labelled:
        return [
            (pair, "clean") for pair in read_corpus(Corpus(file=str(data / "tico19/all.en-zh.tmx.zip")), "en", "zh")
        ]

    def ntrex(code: str) -> Labelled:
        return clean(data / "ntrex/eng.txt", data / f"ntrex/{code}.txt")

    several = dict.fromkeys(["misaligned", "slipped", "wrong_language", "cut_short", "garbled", "markup"], 0.05)
    codes = [file.stem for file in sorted(data.glob("ntrex/*.txt")) if file.stem != "eng"]
    return {
        "multi30k-noisy": lambda: ("de", [noisy(multi30k("de"), misaligned=0.3)]),
        "mixed": lambda: ("de", mix()),
        "multi30k": lambda: ("de", [multi30k("de")]),
        "tatoeba": lambda: ("zh", [tatoeba()]),
        "multi30k-70": lambda: ("de", [noisy(multi30k("de"), misaligned=0.7)]),
        "french-unforeseen": lambda: ("fr", [unforeseen(multi30k("fr"), multi30k("de"))]),
        "tatoeba-noisy": lambda: ("zh", [noisy(tatoeba(), **several)]),
        "tico": lambda: ("zh", [tico()]),
        "tico-noisy": lambda: ("zh", [noisy(tico(), **several)]),
        **{f"ntrex-{code}": lambda code=code: (code, [ntrex(code)]) for code in codes},
        **{f"ntrex-noisy-{code}": lambda code=code: (code, [noisy(ntrex(code), misaligned=0.2)]) for code in codes},
    }


def measure(language: str, corpora: list[Labelled], settings: Audit) -> list[str]:
    raw = [RawCorpus(str(number), lambda own=own: (pair for pair, _ in own)) for number, own in enumerate(corpora)]
    verdicts = audit(raw, ("en", language), settings)
    labels = np.array([label for corpus in corpora for _, label in corpus])
    noise, dropped = (np.concatenate(arrays) for arrays in zip(*((v.noise, ~v.keep) for v in verdicts), strict=True))
    is_duplicate = np.concatenate([found.is_duplicate for found in verdicts])
    is_sound = np.isin(labels, ["clean", "news"])
    is_noise = ~is_sound
    return [
        f"{auc(noise[is_noise], noise[is_sound]):.4f}" if is_noise.any() else "",
        f"{noise.mean():.1%}",
        f"{is_noise.mean():.1%}",
        f"{dropped[is_noise].mean():.1%}" if is_noise.any() else "",
        f"{(dropped & (noise < 1) & ~is_duplicate)[is_sound].mean():.2%}",
        ", ".join(f"{label} {dropped[labels == label].mean():.1%}" for label in np.unique(labels)),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("mixed", type=Path)
    parser.add_argument("cases", nargs="*", help="names, which may hold *. By default all")
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    rows = [
        [name, *measure(*case(), Audit())]
        for name, case in cases(arguments.data, arguments.mixed).items()
        if any(map(Path(name).match, arguments.cases or ["*"]))
    ]
    headings = ["case", "AUC", "estimate", "true", "noise dropped", "sound dropped by a score", "dropped, by label"]
    print(tabulate(rows, headings, disable_numparse=True))


if __name__ == "__main__":
    main()
