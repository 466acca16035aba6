"""The base of every settings record."""

from typing import Annotated, Any, Self

from pydantic import (
    AfterValidator,
    BaseModel,
    ConfigDict,
    StringConstraints,
    ValidationError,
    model_validator,
)
from pydantic_core import PydanticCustomError

from evotab.errors import UserError, suggestion
from evotab.files import RESERVED_ADVICE, is_reserved


def _not_reserved(name: str) -> str:
    if is_reserved(name):
        raise PydanticCustomError("reserved_name", RESERVED_ADVICE)
    return name


# Names of studies and methods become file names, on every system.
Name = Annotated[
    str, StringConstraints(pattern=r"^[a-z0-9][a-z0-9._-]{0,79}$"), AfterValidator(_not_reserved)
]


def plain(value: Any) -> Any:
    """A NumPy scalar or array as Python's own number or list. Anything else stays as it is."""
    return value.tolist() if hasattr(value, "dtype") and hasattr(value, "tolist") else value


class Settings(BaseModel):
    """Frozen and strict about keys. The docstring under a field is its entry in the manual."""

    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        coerce_numbers_to_str=True,
        use_attribute_docstrings=True,
        defer_build=True,
    )

    @model_validator(mode="before")
    @classmethod
    def _knows_every_key(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        for key in given:
            if key not in cls.model_fields:
                context = {"key": key, "hint": suggestion(str(key), cls.model_fields)}
                raise PydanticCustomError("unknown_key", 'no setting "{key}". {hint}', context)
        return {key: plain(value) for key, value in given.items()}

    @classmethod
    def from_arguments(cls, given: dict[str, Any], *caller: str) -> Self:
        """From a Python call. An error names the caller, if given, and the first bad argument."""
        try:
            return cls.model_validate(given)
        except ValidationError as error:
            fault = error.errors()[0]
            raise UserError(": ".join(map(str, (*caller, *fault["loc"], fault["msg"])))) from None


class Named(Settings):
    """One method of a study."""

    name: Name
    """Its name in files, metrics and claims. Its seeds derive from this name."""
    label: str | None = None
    """Its name in figures and tables, if that differs."""
