"""The types that an experiment's sections share. Those that schedules need too come from `sgcl.schema`."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BeforeValidator, StringConstraints

from sgcl.schema import OneOrMore, Section, Share, refusal

__all__ = ["OneOrMore", "Section", "Share", "refusal"]

# Names become parts of paths and cells of tables.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]


def plainly_spelt(value: Any) -> Any:
    return "-".join(value.lower().replace("_", " ").split()) if isinstance(value, str) else value


def _label(value: Any) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,49}", label := str(plainly_spelt(value))):
        raise ValueError(f"{value!r} cannot be a name here: use a letter, then up to 49 letters, digits or '-'")
    return label


# `One_Pass` and `one pass` mean `one-pass`.
AS_TYPED = BeforeValidator(plainly_spelt)
# Names a system or a guide.
Label = Annotated[str, BeforeValidator(_label)]


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f"unknown encoding '{name}'. Common ones are utf-8, utf-16, cp1252, latin-1 and gb18030"
        ) from None
    return name


Encoding = Annotated[str, AfterValidator(text_encoding)]
