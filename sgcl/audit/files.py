"""The names of the audit's files. Planning needs them, so this imports nothing slow."""

from pathlib import Path
from typing import NamedTuple

from sgcl.languages import file_endings


class AuditFiles(NamedTuple):
    verdicts: Path
    shares: Path
    slips: Path
    kept_sources: Path
    kept_targets: Path
    page: Path

    @classmethod
    def in_folder(cls, folder: Path, languages: tuple[str, str]) -> "AuditFiles":
        kept = (f"kept.{ending}" for ending in file_endings(languages))
        return cls(*(folder / name for name in ("audit.tsv", "shares.tsv", "slips.tsv", *kept, "audit.html")))
