"""What all sections of an experiment share."""

import re
from typing import Annotated, Any

from pydantic import AfterValidator, BaseModel, BeforeValidator, ConfigDict, Field, StringConstraints, model_validator
from pydantic_core import PydanticCustomError

from sgcl.errors import suggestion

# Names become parts of paths and cells of tables.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# A list of one may be written without brackets.
OneOrMore = BeforeValidator(_as_list)


def plainly_spelt(value: Any) -> Any:
    return "-".join(value.lower().replace("_", " ").split()) if isinstance(value, str) else value


def _label(value: Any) -> str:
    if not re.fullmatch(r"[a-z][a-z0-9-]{0,49}", label := str(plainly_spelt(value))):
        raise ValueError(f"{value!r} cannot be a name here: use a letter, then up to 49 letters, digits or '-'")
    return label


def _share(value: Any) -> Any:
    return float(value[:-1]) / 100 if isinstance(value, str) and re.fullmatch(r"\d+(\.\d+)? ?%", value) else value


# `One_Pass` and `one pass` mean `one-pass`.
AS_TYPED = BeforeValidator(plainly_spelt)
# Names a system or a guide.
Label = Annotated[str, BeforeValidator(_label)]
Share = Annotated[float, Field(gt=0, lt=1), BeforeValidator(_share)]


def text_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise ValueError(
            f"unknown encoding '{name}'. Common ones are utf-8, utf-16, cp1252, latin-1 and gb18030"
        ) from None
    return name


Encoding = Annotated[str, AfterValidator(text_encoding)]


def refusal(key: str, reason: str) -> PydanticCustomError:
    """An error that points at `key`, a dotted path below the section that raises it."""
    return PydanticCustomError("refused_setting", "{reason}", {"key": key, "reason": reason})


class Section(BaseModel):
    """Stored results are recognised by the settings that differ from the defaults.

    So a released default never changes, and a new key's default does what was done without it.
    """

    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if given is None:
            return {}
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise refusal(str(key), f"unknown key.{suggestion(str(key), cls.model_fields)}")
        return given

    def changed(self) -> dict[str, Any]:
        """The settings that differ from the defaults."""
        return self.model_dump(mode="json", exclude_defaults=True)
