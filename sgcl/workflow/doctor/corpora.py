"""Whether each corpus can be read, and how large it is."""

from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import NamedTuple

from sgcl.config.corpus import Corpus
from sgcl.config.data import SYNTHETIC, Sources
from sgcl.corpus.sources import needs_network, on_disk, pairs_of
from sgcl.errors import UserError
from sgcl.plan.durations import set_bytes
from sgcl.plan.targets import Selection
from sgcl.results import layout
from sgcl.workflow.machine_checks import Finding

SAMPLE = 100_000
_COMPRESSION, _COMPRESSED = 3, (".gz", ".tgz", ".bz2", ".xz", ".zst", ".zip", ".parquet", ".pq")
# The bytes of a synthetic sentence.
_SYNTHETIC_BYTES = 45
Lengths = list[tuple[int, int]]


class Corpora(NamedTuple):
    findings: list[Finding]
    set_bytes: dict[str, float]
    """Of both sides together. It is empty unless every corpus could be read."""
    lengths: Lengths
    """The bytes of each side of some training pairs."""


def examine_corpora(selection: Selection) -> Corpora:
    plan = selection.plan
    if synthetic := plan.experiment.data.synthetic:
        counts = {"train": synthetic.train, "valid": synthetic.valid, SYNTHETIC: synthetic.test}
        finding = Finding("ok", "corpus", f"{synthetic.train:,} synthetic pairs")
        sizes = {name: 2.0 * _SYNTHETIC_BYTES * count for name, count in counts.items()}
        return Corpora([finding], sizes, [(_SYNTHETIC_BYTES, _SYNTHETIC_BYTES)] * 1000)
    findings, sizes, lengths = list[Finding](), dict[str, float](), Lengths()
    for job in (job for job in selection.jobs if job.step_name == "read_corpus"):
        name, sources = job.name.removeprefix("read/"), Sources(**job.options["sources"])
        try:
            # A check must not begin a download of many gigabytes unasked.
            if any(needs_network(corpus, sources) for corpus in sources.corpora):
                text = "it is not downloaded yet. Run the target `fetch`, and check again."
                findings.append(Finding("warning", name, text))
                continue
            samples = list(_samples(sources))
        except (UserError, OSError) as error:
            findings.append(Finding("problem", name, str(error)))
            continue
        count, is_whole = sum(len(one) for one, _ in samples), all(len(one) < SAMPLE for one, _ in samples)
        text = f"all {count:,} pairs can be read" if is_whole else f"a sample of {count:,} pairs can be read"
        findings.append(Finding("ok", name, text))
        sizes[name] = sum(size for _, size in samples)
        if name == "train":
            lengths = [pair for one, _ in samples for pair in one[:: len(one) // 2000 + 1]]
            # What a run has read is known exactly.
            if not is_whole and selection.freshness.is_fresh(layout.corpus(name)):
                sizes[name] = set_bytes(plan)[name]
    if any(finding.level != "ok" for finding in findings):
        return Corpora(findings, {}, [])
    of_pair = sum(map(sum, lengths)) / len(lengths)
    held_out = {name: min(count * of_pair, sizes["train"] / 10) for name, count in plan.held_out.items()}
    return Corpora(findings, sizes | held_out, lengths)


def _samples(sources: Sources) -> Iterator[tuple[Lengths, float]]:
    """For each corpus, the lengths of its first pairs, and the size of all."""
    for corpus in sources.corpora:
        pairs = islice(pairs_of(corpus, sources), SAMPLE)
        lengths = [(len(pair.source.encode()), len(pair.target.encode())) for pair in pairs]
        if not any(map(all, lengths)):
            raise UserError(f"{corpus.sacrebleu or corpus.file or corpus.source}: holds no sentence pairs")
        size = sum(map(sum, lengths))
        yield lengths, size if len(lengths) < SAMPLE else max(size, _size_of_files(on_disk(corpus, sources)))


def _size_of_files(corpus: Corpus) -> float:
    files = filter(Path.is_file, set(map(Path, corpus.files_on_disk)))
    return sum(file.stat().st_size * (_COMPRESSION if file.suffix.lower() in _COMPRESSED else 1) for file in files)
