"""Audit the training corpora as they were read, before any cleaning."""

import logging
from pathlib import Path

import numpy as np

from sgcl.audit.auditing import audit as audit_corpora
from sgcl.audit.files import AuditFiles
from sgcl.audit.outputs import write_audit
from sgcl.audit.verdicts import RawCorpus
from sgcl.config.audit import Audit
from sgcl.config.machine import Machine
from sgcl.corpus.origins import Origins
from sgcl.corpus.pairs import read_rows
from sgcl.corpus.subwords.binarized import kept_lines
from sgcl.pretrained.sentence_encoders import started_encoder
from sgcl.results.ranking_tables import read_ranking
from sgcl.results.verdicts import write_verdicts

log = logging.getLogger(__name__)
# Below this share, noise costs a model little.
_NOTABLE_SHARE = 0.05


def main(
    corpus: Path,
    languages: tuple[str, str],
    corpora: list[tuple[str, bool]],
    audit: Audit,
    machine: Machine,
    gpus: int,
    threads: int,
    files: AuditFiles,
    verdicts: Path,
    read_from: Path | None = None,
    origins: Path | None = None,
    binarized: Path | None = None,
    signals: list[Path] = [],  # noqa: B006
) -> None:
    """`corpora` says of each name whether it is trusted. `signals` are rankings of the pairs in `binarized`."""
    # With one corpus, the table only names its files, and decides nothing.
    places = Origins(origins or (read_from if read_from and read_from.exists() else None))
    lines = np.fromiter((int(row.partition("\t")[0]) for row in read_rows(corpus)), np.int64)
    difficulties = np.full((len(signals), len(lines)), np.nan, np.float32)
    if binarized:
        kept = kept_lines(binarized)
        difficulties[:, np.searchsorted(lines, kept)] = [-read_ranking(table, kept).ease for table in signals]
    starts = np.searchsorted(places.corpora_of(lines), range(1, len(corpora)))
    readers, own_signals = places.readers(corpus), np.split(difficulties, starts, axis=1)
    parts = places.parts or [[]]
    raw = [
        RawCorpus(name, readers[number], trusted, list(own_signals[number]), parts[number])
        for number, (name, trusted) in enumerate(corpora)
    ]
    with started_encoder(audit, machine, gpus, threads) as embed:
        found = audit_corpora(raw, languages, audit, threads, embed)
    write_audit(files, found, languages)
    write_verdicts(verdicts, lines, found)
    for one in found:
        level = logging.WARNING if one.share >= _NOTABLE_SHARE else logging.INFO
        log.log(level, f"{one.corpus.name}: about {one.share:.1%} of the pairs are noise. See {files.page}.")
