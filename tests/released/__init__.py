"""What the releases stored. Each archive holds a user's folder, as `make.py` and `make_records.py` describe."""

import tarfile
from pathlib import Path

FIRST, SECOND = "0.1.0", "0.2.0"


def unpack(release, folder):
    with tarfile.open(Path(__file__).with_name(f"{release}.tar.xz")) as archive:
        archive.extractall(folder, filter="data")
    return folder


def contents(folder):
    """Of every file, the hidden ones included."""
    return {str(path.relative_to(folder)): path.read_bytes() for path in folder.rglob("*") if path.is_file()}
