"""The audit on real noise and on clean memories, with default settings.

    python benchmarks/audit_real.py DATA [CASE...] [--encoder NAME] [--read SHARE]

DATA is the folder of real corpora. The cases are paracrawl, manual, digits and catalogues, and on request speed.
`catalogues` reads the translations that are installed in /usr/share/locale.
With --read, the encoder may read only that share of the pairs, as on a corpus beyond its bound.
"""

import argparse
import gzip
import logging
import re
import time
from itertools import cycle
from pathlib import Path
from random import Random

import numpy as np
import psutil
from scale import word
from tabulate import tabulate

from sgcl.audit.auditing import audit
from sgcl.audit.encoder import Embed
from sgcl.audit.verdicts import RawCorpus, Verdicts
from sgcl.config.audit import Audit
from sgcl.config.corpus import Corpus
from sgcl.config.machine import Machine
from sgcl.corpus.pairs import Pair
from sgcl.corpus.reading import read_corpus, read_lines
from sgcl.metrics.auc import auc
from sgcl.pretrained.sentence_encoders import started_encoder

Texts = list[tuple[str, str]]
# The audit's constants were chosen on the first four, and the others were only scored.
TRIED, HELD_OUT = ["bg", "de", "es", "hu"], ["it", "lt", "nl", "sv"]
REFERENCE = re.compile(r":(?:func|meth|class|exc|mod):`(?:[^`<]*<)?([^`>]+)>?`")
PROGRAMS = ["apt", "dpkg", "gdk-pixbuf", "glib20", "gtk30", "gtk30-properties", "tar", "wget"]


def audited(pairs: Texts, languages: tuple[str, str], embed: Embed | None = None, **settings: int) -> Verdicts:
    corpus = RawCorpus("corpus", lambda: (Pair(line, *pair) for line, pair in enumerate(pairs, 1)))
    return audit([corpus], languages, Audit(**settings), embed=embed)[0]


def dropped(found: Verdicts) -> np.ndarray:
    return ~found.keep & ~found.is_duplicate


def crawled(data: Path, language: str) -> list[list[str]]:
    text = gzip.decompress((data / f"paracrawl/en-{language}.tsv.gz").read_bytes()).decode()
    rows = [row.split("\t") for row in text.strip("\n").split("\n")[1:]]
    Random(1).shuffle(rows)
    return rows


def speed(data: Path, embed: Embed | None, read: float, size: int = 100_000) -> None:
    """The German sample is repeated, with an invented name before both sides, so that the pairs are distinct."""

    def seconds() -> np.ndarray:
        return np.array([time.process_time(), sum(sum(one.cpu_times()[:2]) for one in psutil.Process().children())])

    rows, before = zip(range(size), cycle(crawled(data, "de"))), seconds()
    pairs = [(f"{word(n).title()}: {row[0]}", f"{word(n).title()}: {row[1]}") for n, row in rows]
    audited(pairs, ("en", "de"), embed, encoded_pairs=int(read * size))
    own, encoding = seconds() - before
    print(f"speed: {own:.0f} CPU s for {size:,} pairs, {before[1]:.0f} to start the encoder,", end=" ")
    print(f"and {encoding:.0f} to encode {read * size:,.0f}")


def paracrawl(data: Path, embed: Embed | None, read: float) -> None:
    table = {}
    for language in TRIED + HELD_OUT:
        rows = crawled(data, language)
        pairs = [(row[0], row[1]) for row in rows]
        found = audited(pairs, ("en", language), embed, encoded_pairs=int(read * len(rows)))
        noise, sound = (np.isin([row[3] for row in rows], labels) for labels in (["A", "L"], ["V", "F"]))
        scores = found.noise, -np.array([float(row[2]) for row in rows])
        aucs = [auc(score[noise], score[sound]) for score in scores]
        table[language] = [*aucs, dropped(found)[noise].mean(), dropped(found)[sound].mean()]
    for name, languages in {"tried": TRIED, "held out": HELD_OUT, "mean": TRIED + HELD_OUT}.items():
        table[name] = np.mean([table[language] for language in languages], axis=0).tolist()
    headings = ["", "AUC", "Bicleaner's", "noise dropped", "sound dropped"]
    print(tabulate([[name, *row] for name, row in table.items()], headings, floatfmt=".3f"))


def manual(data: Path, embed: Embed | None) -> None:
    pairs = [pair[1:3] for pair in read_corpus(Corpus(file=str(data / "python-docs-fr/po.tar.xz")), "en", "fr")]
    is_dropped = dropped(found := audited(pairs, ("en", "fr"), embed))
    names = [[{name.strip("~!.()") for name in REFERENCE.findall(text)} for text in pair] for pair in pairs]
    differ = np.array([bool(source - target and target - source) for source, target in names]) & ~found.is_duplicate
    print(f"manual: {is_dropped.mean():.2%} of {len(pairs):,} pairs dropped, apart from duplicates")
    print(f"manual: {is_dropped[differ].sum()} dropped of {differ.sum()} whose sides each name what the other does not")


def digits(data: Path) -> None:
    """A hundred targets have one digit changed. NTREX has few numbers, so they are spread over four languages."""
    rng, sources, found, before = Random(1), list(read_lines(data / "ntrex/eng.txt")), 0, 0
    for code in ("deu", "fra", "rus", "zho-CN"):
        pairs = list(zip(sources, read_lines(data / f"ntrex/{code}.txt"), strict=True))
        is_dropped = dropped(audited(pairs, ("en", code)))
        chosen = rng.sample([row for row, pair in enumerate(pairs) if all(re.search("[0-9]", s) for s in pair)], 25)
        for row in chosen:
            source, target = pairs[row]
            place = rng.choice([match.start() for match in re.finditer("[0-9]", target)])
            digit = rng.choice("123456789".replace(target[place], ""))
            pairs[row] = source, target[:place] + digit + target[place + 1 :]
        found, before = found + dropped(audited(pairs, ("en", code)))[chosen].sum(), before + is_dropped[chosen].sum()
    print(f"digits: {found} of 100 changed pairs dropped, and {before} of them unchanged")


def catalogues() -> None:
    def translations(language: str, programs: list[str]) -> dict[str, str]:
        files = (Path(f"/usr/share/locale/{language}/LC_MESSAGES/{name}.mo") for name in programs)
        corpora = [Corpus(file=str(file)) for file in files if file.exists()]
        return {pair.source: pair.target for corpus in corpora for pair in read_corpus(corpus, "en", language)}

    terms = [pair for pair in translations("de", PROGRAMS).items() if all(map(str.isalpha, pair))]
    cases = {"git": (("en", "de"), list(translations("de", ["git"]).items())), "single words": (("en", "de"), terms)}
    for languages in (("nb", "da"), ("cs", "sk")):
        one, other = (translations(language, PROGRAMS) for language in languages)
        cases["-".join(languages)] = languages, [(one[key], other[key]) for key in one if key in other]
    for name, (languages, pairs) in cases.items():
        print(f"{name}: {dropped(audited(pairs, languages)).mean():.2%} of {len(pairs):,} pairs dropped")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("data", type=Path)
    parser.add_argument("cases", nargs="*", default=["paracrawl", "manual", "digits", "catalogues"])
    parser.add_argument("--encoder")
    parser.add_argument("--read", type=float, default=1)
    arguments = parser.parse_args()
    logging.disable(logging.WARNING)
    with started_encoder(Audit(encoder=arguments.encoder), Machine(), gpus=0, threads=1) as embed:
        cases = {
            "paracrawl": lambda: paracrawl(arguments.data, embed, arguments.read),
            "manual": lambda: manual(arguments.data, embed),
            "speed": lambda: speed(arguments.data, embed, arguments.read),
            "digits": lambda: digits(arguments.data),
            "catalogues": catalogues,
        }
        for name in arguments.cases:
            cases[name]()


if __name__ == "__main__":
    main()
