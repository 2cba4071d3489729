"""How well, and how fast, sgcl translates the French translation memory of Python's manual.

    python benchmarks/documents.py prepare DATA/python-docs-fr/po.tar.xz FOLDER
    sgcl run FOLDER/python-docs.yaml && sgcl export FOLDER/python-docs.yaml --out MODEL
    python benchmarks/documents.py quality MODEL FOLDER/tutorial
    python benchmarks/documents.py speed MODEL FOLDER/train [--other SGCL OTHER_MODEL]

It validates on faq/, tests on tutorial/, and trains on the rest. `speed` also takes a text file, and `--other` times
another release's first line. Times are CPU seconds of all processes, on one thread.
"""

import argparse
import re
import resource
import statistics
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from pathlib import Path

import psutil
import sacrebleu

from sgcl import Translator
from sgcl.config.corpus import Corpus
from sgcl.corpus.reading import read_corpus

SGCL = Path(sys.executable).with_name("sgcl")
EXPERIMENT = """\
extends: starter-cpu
systems: [vanilla]
data: {source: en, target: fr, train: {file: train}, valid: {file: faq}, test: {tutorial: {file: tutorial}}}
"""
# Common nouns of the field, which a model chose before any set was scored.
GLOSSARY = {
    **{"dictionary": "dictionnaire", "list": "liste", "string": "chaîne", "function": "fonction", "file": "fichier"},
    **{"loop": "boucle", "package": "paquet", "statement": "instruction", "thread": "fil d'exécution"},
    **{"socket": "connecteur", "library": "bibliothèque", "interpreter": "interpréteur", "keyword": "mot-clé"},
    **{"slice": "tranche", "namespace": "espace de nommage", "scope": "portée", "buffer": "tampon", "stack": "pile"},
    **{"integer": "entier", "directory": "répertoire", "debugger": "débogueur", "bytecode": "code intermédiaire"},
    **{"garbage collector": "ramasse-miettes", "backslash": "barre oblique inversée"},
}
# Code, links' targets, addresses and digits, found without sgcl's own span finder.
PROTECTED = re.compile(r"``.+?``(?!`)|(?::\w+)+:`[^`<]+`|(?<=<)[^<>`]+>`|https?://[^\s<>`]*[\w/]|\d+")


def prepare(archive: Path, folder: Path) -> None:
    with tarfile.open(archive) as files:
        files.extractall(folder / "train", filter="data")
    for name in ("faq", "tutorial"):
        (folder / "train" / name).rename(folder / name)
    (folder / "python-docs.yaml").write_text(EXPERIMENT)


def quality(model: Path, entries: Path) -> None:
    pairs = list(read_corpus(Corpus(file=str(entries)), "en", "fr"))
    sources, references = [pair.source for pair in pairs], [pair.target for pair in pairs]

    def measure(name: str, lines: list[str], **options: object) -> list:
        results = Translator(model, **options).translate(lines)
        texts = [result.text for result in results]
        bleu, uncased = (sacrebleu.corpus_bleu(texts, [references], lowercase=lower).score for lower in (False, True))
        wanted, found = ([Counter(PROTECTED.findall(text)) for text in side] for side in (lines, texts))
        kept = [
            all(output[span] == n for span, n in spans.items())
            for spans, output in zip(wanted, found, strict=True)
            if spans
        ]
        chrf = [sacrebleu.sentence_chrf(text, [one]).score for text, one in zip(texts, references, strict=True)]
        ranked = [results[index].confidence for index in sorted(range(len(chrf)), key=chrf.__getitem__)]
        worst, others = ranked[: len(ranked) // 5], ranked[len(ranked) // 5 :]
        auc = statistics.mean((bad < good) + (bad == good) / 2 for bad in worst for good in others)
        flags = dict(Counter(flag for result in results for flag in result.flags))
        print(
            f"{name}: BLEU {bleu:.2f}, uncased {uncased:.2f}, spans {sum(kept)} of {len(kept)}, AUC {auc:.3f}, {flags}"
        )
        return texts

    print(f"{len(pairs)} entries")
    measure("bare", sources, settings={"evaluation.bare": True})
    without, with_terms = measure("sgcl", sources), measure("glossary", sources, glossary=GLOSSARY)
    words = [PROTECTED.sub(" ", source) for source in sources]
    for name, texts in {"without the glossary": without, "with it": with_terms}.items():
        found = [
            translation in text.lower()
            for source, text in zip(words, texts, strict=True)
            for term, translation in GLOSSARY.items()
            if re.search(rf"(?i)(?<![\w./`:]){term}\b(?![./`]\w)", source)
        ]
        print(f"terms {name}: {sum(found)} of {len(found)}")


def first_line(sgcl: Path, model: Path) -> float:
    """Input is closed, since a release may answer only then, and the time is read before the processes end."""
    with subprocess.Popen([sgcl, "translate", model], stdin=subprocess.PIPE, stdout=subprocess.PIPE) as command:
        command.stdin.write(b"If the file does not exist, ``open`` raises an exception.\n")
        command.stdin.close()
        command.stdout.readline()
        process = psutil.Process(command.pid)
        return sum(sum(one.cpu_times()[:4]) for one in [process, *process.children(recursive=True)])


def cpu_seconds(*words: object, source: Path) -> tuple[float, bytes]:
    before = resource.getrusage(resource.RUSAGE_CHILDREN)
    with source.open("rb") as lines:
        output = subprocess.run([SGCL, *words], stdin=lines, stdout=subprocess.PIPE, check=True).stdout
    return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - sum(before[:2]), output


def speed(model: Path, text: Path, other: list[Path] | None, count: int = 6000) -> None:
    import ctranslate2

    contestants = [(SGCL, model), *([other] if other else [])]
    rounds = [[first_line(*one) for one in contestants] for _ in range(7)]
    print("first line:", ", ".join(f"{statistics.median(times):.2f} s" for times in zip(*rounds, strict=True)))
    given = read_corpus(Corpus(file=str(text)), "en", "fr") if text.is_dir() else None
    lines = list(dict.fromkeys([pair.source for pair in given] if given else text.read_text().splitlines()))
    lines = lines[:: max(1, len(lines) // count)][:count]
    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder, "lines")).write_text("".join(f"{line}\n" for line in lines))
        ours, _ = cpu_seconds("translate", model, source=source)
        subwords = [line.split() for line in cpu_seconds("subwords", model, source=source)[1].decode().splitlines()]
    engine, started = ctranslate2.Translator(str(model / "ctranslate2"), intra_threads=1), time.process_time()
    engine.translate_batch(subwords, beam_size=5, max_batch_size=32)
    bare = time.process_time() - started
    print(f"{len(lines)} lines: sgcl {len(lines) / ours:.0f} a second, CTranslate2 on subwords {len(lines) / bare:.0f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("part", choices=["prepare", "quality", "speed"])
    parser.add_argument("paths", nargs=2, type=Path)
    parser.add_argument("--other", nargs=2, type=Path)
    arguments = parser.parse_args()
    if arguments.part == "speed":
        speed(*arguments.paths, arguments.other)
    else:
        {"prepare": prepare, "quality": quality}[arguments.part](*arguments.paths)


if __name__ == "__main__":
    main()
