"""What a user's `.condarc` says about reaching a channel. rattler does not read that file."""

import os
from pathlib import Path
from typing import Any

from ruamel.yaml import YAML, YAMLError

from sgcl.errors import UserError

# A later one overrides an earlier one.
_FILES = ("/etc/conda/.condarc", "~/.config/conda/.condarc", "~/.conda/.condarc", "~/.condarc", "~/.mambarc")


def channel_address(name: str) -> str:
    """That of the user's mirror, or else the name."""
    settings = _settings()
    if "://" in name:
        return name
    if mirrors := (settings.get("mirrored_channels") or {}).get(name):
        return mirrors[0]
    listed = [str(one).rstrip("/") for one in settings.get("channels") or []]
    if address := next((one for one in listed if "://" in one and one.endswith(f"/{name}")), None):
        return address
    server = (settings.get("custom_channels") or {}).get(name) or settings.get("channel_alias")
    return f"{server.rstrip('/')}/{name}" if server else name


def certificates() -> str | None:
    """A company's own, from where requests or conda would take them."""
    named = [os.environ.get("REQUESTS_CA_BUNDLE"), os.environ.get("CURL_CA_BUNDLE"), _settings().get("ssl_verify")]
    return next((path for path in named if isinstance(path, str) and Path(path).is_file()), None)


def _settings() -> dict[str, Any]:
    settings: dict[str, Any] = {}
    for file in (Path(name).expanduser() for name in (*_FILES, os.environ.get("CONDARC", ""))):
        try:
            content = YAML(typ="safe").load(file) if os.path.isfile(file) else None  # noqa: PTH113 (pathlib's raises without permission)
        except YAMLError as error:
            raise UserError(f"{file} is not valid YAML: {' '.join(str(error).split())}") from error
        settings |= content if isinstance(content, dict) else {}
    return settings
