"""Every Python of the model environment runs this as it starts, since a link to it lies in its PYTHONPATH.

Jobs run inside a results folder, from which `python -m` and `python -c` would import any `numpy.py`. Python 3.10 has no
option against that, and torch starts its workers with both.
"""

import sys
from pathlib import Path


class _WorkingFolderRemover:
    """Python adds that folder only after this file has run, so it is removed before each import."""

    def __init__(self) -> None:
        self._names = "", str(Path.cwd())

    def find_spec(self, *_: object, **__: object) -> None:
        if sys.path and sys.path[0] in self._names:
            del sys.path[0]


if __name__ == "sitecustomize":
    sys.meta_path.insert(0, _WorkingFolderRemover())
