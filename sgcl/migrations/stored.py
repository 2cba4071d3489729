"""Stored settings, completed with what their release did.

Up to 0.2.0, files held only the settings that differed from the defaults, and no file holds a setting that came after
its release. `old_defaults.json` says what an absent key means, with a section for each class of settings. A new
setting gets a line there with the behaviour that it replaces. No line ever changes, whatever today's defaults are.
"""

import json
import re
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from sgcl.errors import UserError

RESULTS_FORMAT, CARD_FORMAT = 4, 5
OLD_DEFAULTS: dict[str, dict[str, Any]] = json.loads(Path(__file__).with_name("old_defaults.json").read_bytes())
# A key holds the section of its own name, unless it stands here. `*` marks several sections by the user's names.
_SECTION_AT = {
    r"data\.(train|valid)|job\.data\.(?!hold_out\.).*": "corpus",
    r"data\.test": "corpus*",
    r"experiment\.own_systems": "system*",
    r"experiment\.guides": "guide*",
    r"job\.guides\..*": "guide",
    r"experiment\.also_rank|audit\.signals": "ranking",
    r"model\.start_from": "start",
    r"job\.recovery": "scoring",
    r"job\.trials": "choice*",
    r"job\.recipes": "recipe*",
    r"(job|recipe)\.schedule|identity\.curriculum": "schedule_settings",
    r"schedule_settings\.loss_decline": "declining_order",
    r"manifest\.trained_with": "identity",
    r"decoder_parts\.settings": "mert",
    # These hold only the keys that a system changes.
    r"system\.(model|training)": "",
}


def completed(section: str, stored: Any) -> Any:
    """With every key, at any depth. `section` names one of `OLD_DEFAULTS`, or a kind of file that holds some."""
    if section == "fixed" and isinstance(stored, list):
        # Up to 0.2.0, the phases stood as a bare list.
        return {"phases": stored}
    if isinstance(stored, list):
        return [completed(section, item) for item in stored]
    if not isinstance(stored, dict):
        return stored
    if section == "text_form":
        # Up to 0.2.0 the revision stood beside the text settings, and the first was not named.
        stored = stored | {"text": {"revision": stored.get("text_revision", 1)} | stored.get("text", {})}
    return _with_inner(section, OLD_DEFAULTS.get(section, {}) | stored, completed)


def as_released(section: str, values: Any) -> Any:
    """The inverse of `completed`. It is the form of which 0.1.0 and 0.2.0 took their digests."""
    if isinstance(values, list):
        return [as_released(section, item) for item in values]
    if not isinstance(values, dict):
        return values
    if section == "fixed" and values["phases"]:
        return values["phases"]
    defaults, inner = OLD_DEFAULTS.get(section, {}), _with_inner(section, values, as_released)
    return {key: value for key, value in inner.items() if key not in defaults or value != defaults[key]}


def _with_inner(section: str, values: dict[str, Any], change: Callable[[str, Any], Any]) -> dict[str, Any]:
    def changed(key: str, value: Any) -> Any:
        inner = next((name for at, name in _SECTION_AT.items() if re.fullmatch(at, f"{section}.{key}")), key)
        if inner.endswith("*"):
            return {name: change(inner[:-1], one) for name, one in value.items()}
        return change(inner, value) if inner in OLD_DEFAULTS else value

    return {key: changed(key, value) for key, value in values.items()}


def migrated_provenance(folder: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """`format` stays that of the folder, until `folders.migrate` raises it."""
    _refuse_later(folder, stored["format"], RESULTS_FORMAT)
    # Format 1 does not name the experiment's file, which mostly lies beside `results/`.
    later = {"experiment_file": [f"../../{folder.resolve().name}.yaml"], "setters": None}
    settings = completed("experiment", stored["settings"])
    settings["text"] |= {"revision": 1} if stored["format"] == 1 else {}
    return later | stored | {"settings": settings}


def migrated_card(folder: Path, stored: dict[str, Any]) -> dict[str, Any]:
    """The `model.json` of an exported model."""
    _refuse_later(folder, stored["format"], CARD_FORMAT)
    return completed("card", completed("text_form", stored))


def migrated_tuning(stored: dict[str, Any]) -> dict[str, Any]:
    """MERT's `weights.json`, or an export's `decoder.json`. At first the tuned weights steered the only search."""
    return {"searches": {"beam": 0, "steering": [stored.get("weights")]}, "trial": None} | stored


def migrated_identity(stored: dict[str, Any]) -> dict[str, Any]:
    identity = completed("identity", stored)
    return identity | {"text": {key: value for key, value in identity["text"].items() if key != "revision"}}


def _refuse_later(folder: Path, found: int, latest: int) -> None:
    if found > latest:
        raise UserError(f"{folder} has format {found}, and this sgcl reads up to {latest}. Upgrade sgcl.")


migrated_manifest = partial(completed, "manifest")
migrated_choice = partial(completed, "choice")
