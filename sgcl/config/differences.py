"""What differs between two sets of settings, in words."""

from typing import Any


def differences(old: dict[str, Any], new: dict[str, Any], absent: str = "none", prefix: str = "") -> list[str]:
    found = []
    for key in dict.fromkeys([*old, *new]):
        before, after = old.get(key, absent), new.get(key, absent)
        if isinstance(before, dict) and isinstance(after, dict):
            found += differences(before, after, absent, f"{prefix}{key}.")
        elif before != after:
            values = f" ({before} -> {after})"
            # Longer values hold checksums, which tell a reader nothing.
            found.append(f"{prefix}{key}{values if len(values) < 70 else ''}")
    return found
