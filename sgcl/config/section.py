"""What all sections of an experiment share."""

from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, StringConstraints, model_validator

from sgcl.errors import suggestion

# Names become parts of paths and cells of tables.
Name = Annotated[str, StringConstraints(pattern=r"^\w[\w.-]*$", max_length=100)]


def _as_list(value: Any) -> Any:
    return value if isinstance(value, list | tuple) else [value]


# A list of one may be written without brackets.
OneOrMore = BeforeValidator(_as_list)


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        frozen=True,
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _refuse_unknown_keys(cls, given: Any) -> Any:
        if isinstance(given, dict):
            for key in given:
                if key not in cls.model_fields:
                    raise ValueError(f"unknown key '{key}'.{suggestion(str(key), cls.model_fields)}")
        return given
