"""transformers, which only some experiments need. It lies in a folder of its own, beside the model environment."""

import logging
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from filelock import FileLock

from sgcl import bundle
from sgcl.errors import UserError
from sgcl.runtime.checksums import digest

log = logging.getLogger(__name__)


def make_importable(cache: Path) -> None:
    """In the model environment. An interpreter that has these packages itself keeps its own."""
    if find_spec("transformers") and find_spec("sentencepiece"):
        return
    wanted = bundle.transformers_requirements()
    folder = cache / "environments" / f"transformers-{digest([wanted.read_bytes()])}-{sys.implementation.cache_tag}"
    if not folder.exists():
        with FileLock(f"{folder}.lock"):
            if not folder.exists():
                _install(wanted, folder)
    # Last, so that the environment's own NumPy stays in use.
    sys.path.append(str(folder))


def _install(requirements: Path, folder: Path) -> None:
    log.info("installing transformers in %s; this happens once", folder)
    aside = folder.with_name(f".{folder.name}.partial")
    pip = [sys.executable, "-I", "-m", "pip", "install", "--quiet", "--upgrade", "--target", aside, "-r", requirements]
    done = subprocess.run(list(map(str, pip)), capture_output=True, text=True, check=False)
    if done.returncode:
        raise UserError(
            f"could not install transformers: {' '.join(done.stderr.splitlines()[-2:])}\n"
            "Run the target `fetch` where PyPI can be reached."
        )
    aside.rename(folder)
