"""The settings, inputs and versions that reproduce the run."""

import io
import re

from ruamel.yaml import YAML

from sgcl.report.parts import Column, Listing, Section, Table
from sgcl.report.results import Results

# Reports get shared, so passwords and tokens are removed from URLs.
_ADDRESS = re.compile(r"(\w+://)(?:[^/\s]*@)?([^?\s]*)\S*")


def section(results: Results) -> Section:
    versions = [("driver", *item) for item in results.provenance["versions"].items()]
    versions += [("training", *item) for run in results.trained for item in results.outcome(run)["versions"].items()]
    columns = [Column("used_in", "Used in"), Column("package", "Package"), Column("version", "Version")]
    rows = [dict(zip([column.key for column in columns], row, strict=True)) for row in dict.fromkeys(versions)]
    section = Section(
        "Reproducing it",
        [
            "These are the settings of the results above. They are also in `report/experiment.yaml`, for `sgcl run`.",
            Listing("All settings", experiment_file(results)),
            Table("versions", "Versions", columns, rows),
        ],
    )
    if files := [{"file": file, "sha256": value} for file, value in results.checksums.items()]:
        columns = [Column("file", "File", language=""), Column("sha256", "SHA-256", language="")]
        section.parts.append(Table("inputs", "Input files", columns, files, folded=True))
    return section


def experiment_file(results: Results) -> str:
    yaml, text = YAML(), io.StringIO()
    yaml.width = 1 << 20
    yaml.dump(results.settings, text)
    return without_passwords(text.getvalue())


def without_passwords(text: str) -> str:
    return _ADDRESS.sub(r"\1\2", text)
