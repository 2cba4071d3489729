"""pydantic's findings in words for the user."""

from typing import Any

from pydantic_core import ErrorDetails

from sgcl.errors import suggestion

# A dotted key, and what is wrong with it.
Problem = tuple[str, str]


def describe(details: ErrorDetails) -> Problem:
    keys = [str(part) for part in details["loc"] if part != "[key]"]
    context: dict[str, Any] = details.get("ctx", {})
    given = details["input"]
    match details["type"]:
        case "refused_setting":
            return ".".join([*keys, context["key"]]), context["reason"]
        case "value_error":
            reason = str(context["error"])
        case "missing":
            hint = " `sgcl init` writes an experiment that has it." if keys == ["data"] else ""
            reason = f"is required.{hint}"
        case "model_type" | "dict_type":
            reason = f"takes `key: value` settings, not {given!r}"
        case "literal_error":
            choices = context["expected"].replace(" or ", ", ").replace("'", "").split(", ")
            reason = f"unknown value {given!r}.{suggestion(str(given), choices)}"
        case "string_pattern_mismatch" if context["pattern"].startswith(r"^\w"):
            reason = f"{given!r} cannot name a file: use letters, digits, '_', '-' and '.'"
        case "string_pattern_mismatch" if keys[-1] in ("source", "target"):
            reason = f"{given!r} is not a language code such as `en` or `zh-TW`"
        case _:
            reason = f"{details['msg']}, not {given!r}"
    return ".".join(keys), reason
