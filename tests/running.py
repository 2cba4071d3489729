"""Running sgcl as a user does, and reading what it leaves."""

import csv
import re
import subprocess
import sys
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
SGCL = Path(sys.executable).with_name("sgcl")
SNAKEMAKE = Path(sys.executable).with_name("snakemake")


def command(*words, status=0, **options):
    """Returns standard output and error together. `status=None` expects a failure."""
    done = subprocess.run(
        list(map(str, words)), stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, check=False, **options
    )
    assert done.returncode != 0 if status is None else done.returncode == status, done.stdout[-5000:]
    assert "Traceback" not in done.stdout, done.stdout[-5000:]
    return done.stdout


def sgcl(*words, **options):
    return command(SGCL, *words, **options)


def settings(values):
    """The options `--set KEY=VALUE` for a dictionary."""
    return [word for key, value in values.items() for word in ("--set", f"{key}={value}")]


def planned_rules(output):
    """The rules that a dry run lists, without the target `all`."""
    return set(re.findall(r"^(?:local)?rule (\w+):", output, re.MULTILINE)) - {"all"}


def table(path):
    with Path(path).open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file, delimiter="\t"))
