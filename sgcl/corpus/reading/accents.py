"""Text from macOS or a PDF may store an accent apart from its letter. It looks the same, and matches nothing."""

import logging
import unicodedata
from collections.abc import Iterable, Iterator

log = logging.getLogger(__name__)


def warning_of_split_accents(lines: Iterable[str], name: str) -> Iterator[str]:
    """Warn once, and leave the lines unchanged: nothing else normalises them, and the other side may be alike."""
    has_warned = False
    for number, line in enumerate(lines, 1):
        if not has_warned and (has_warned := len(unicodedata.normalize("NFC", line)) < len(line)):
            log.warning(
                f"{name}, line {number}: accents are stored apart from their letters (Unicode NFD), and will not match "
                "the usual form. Unless all your text is like this, convert it to NFC."
            )
        yield line
