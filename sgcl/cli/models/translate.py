"""`sgcl translate`: text, PO and XLIFF files, or the lines of standard input."""

import logging
import sys
from argparse import Namespace

from sgcl.translate.flags import FLAGS
from sgcl.translate.translator import Translator
from sgcl.wording import counted

log = logging.getLogger(__name__)


def main(arguments: Namespace) -> int:
    settings = {}
    if arguments.set or arguments.results:
        from sgcl.cli.experiments.options import overrides_from

        settings = dict(overrides_from(arguments))
    options = {name: getattr(arguments, name) for name in ("glossary", "protect", "tag", "system", "seed")}
    source, target = (None if path == "-" else path for path in (arguments.input, arguments.output))
    with Translator(arguments.experiment, settings=settings, **options) as translator:
        if not source and sys.stdin.isatty():
            log.info("Type your text. Each line is answered at once, and Ctrl-D ends.")
        counts = translator.translate_path(source, target, arguments.encoding, arguments.jsonl)
    if source or counts["flagged"]:
        flags = ", ".join(f"{flag} {counts[flag]:,}" for flag in FLAGS if counts[flag])
        said = [f"Translated {counts['translated']:,}, and flagged {counts['flagged']:,}{f' ({flags})' * bool(flags)}."]
        said += [f"Took {counts['reused']:,} more from confirmed entries."] * bool(counts["reused"])
        said += [f"Left out {counted(counts['left out'], 'file')} of other kinds."] * bool(counts["left out"])
        log.info(" ".join(said))
    return 0
