"""`sgcl doctor`'s estimates beside the time and disk space that the run then takes.

    python benchmarks/estimates.py PRESET... --mirror DATA --results FOLDER

Nothing else may run on the machine. A preset that has begun in FOLDER is refused, since only whole runs count.
"""

import argparse
import re
import subprocess
import sys
import time
from pathlib import Path

from tabulate import tabulate

SGCL = Path(sys.executable).with_name("sgcl")
MINUTES, MEGABYTES = {"s": 1 / 60, "min": 1, "h": 60}, {"MB": 1, "GB": 1000}


def amount(pattern: str, text: str, units: dict[str, float] | dict[str, int]) -> float:
    [(number, unit)] = re.findall(rf"{pattern} about ([\d.,]+) (\w+)", text)
    return float(number.replace(",", "")) * units[unit]


def compare(preset: str, mirror: Path, results: Path) -> list[str]:
    words = [preset, "--mirror", mirror, "--results", results]
    report = subprocess.run([SGCL, "doctor", *words], stdout=subprocess.PIPE, text=True, check=True).stdout
    print(report, file=sys.stderr)
    minutes, megabytes = amount("the run takes", report, MINUTES), amount("results .* adds", report, MEGABYTES)
    began = time.monotonic()
    subprocess.run([SGCL, "run", *words], stdout=sys.stderr, check=True)
    took = (time.monotonic() - began) / 60
    written = sum(file.stat().st_size for file in (results / preset).rglob("*") if file.is_file()) / 1e6
    return [
        f"`{preset}`",
        *(f"{minutes:.0f} min", f"{took:.1f} min", f"{minutes / took - 1:+.0%}"),
        *(f"{megabytes:.0f} MB", f"{written:.0f} MB", f"{megabytes / written - 1:+.0%}"),
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("presets", nargs="+")
    parser.add_argument("--mirror", type=Path, required=True)
    parser.add_argument("--results", type=Path, required=True)
    options = parser.parse_args()
    if begun := [preset for preset in options.presets if (options.results / preset).exists()]:
        parser.error(f"{options.results} already holds {', '.join(begun)}")
    rows = [compare(preset, options.mirror, options.results) for preset in options.presets]
    headings = ["Preset", "Estimated time", "Real time", "Error", "Estimated space", "Real space", "Error"]
    print(tabulate(rows, headings, "github"))


if __name__ == "__main__":
    main()
