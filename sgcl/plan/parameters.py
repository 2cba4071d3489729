"""What Snakemake remembers of a job's settings. A change in what it remembers reruns the job."""

import json
import re
from collections import UserString
from collections.abc import Collection, Iterable

from sgcl.config.section import Section


def recorded(section: Section, only: Collection[str] | None = None, without: Collection[str] = ()) -> str:
    """The settings that differ from the defaults, as sorted JSON. So key order and new keys rerun nothing."""
    settings = {key: value for key, value in section.changed().items() if key not in without}
    return json.dumps({key: settings[key] for key in settings if only is None or key in only}, sort_keys=True)


class Unrecorded(UserString):
    """A parameter that reruns nothing, such as a path: Snakemake remembers only built-in types."""


def any_of(names: Iterable[str]) -> str:
    """A wildcard constraint. Without names it matches nothing."""
    return "|".join(map(re.escape, names)) or "(?!)"
