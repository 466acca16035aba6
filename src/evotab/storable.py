"""Fitted records as plain data, which is how a model file holds them."""

from collections.abc import Callable
from functools import cache, partial
from typing import Annotated, Any, Self

import numpy as np
from pydantic import GetPydanticSchema, TypeAdapter
from pydantic_core import core_schema


def as_lists(dtype: type, write: Callable[[np.ndarray], Any] = np.ndarray.tolist) -> Any:
    """Marks a field as an array of that type, which is stored as nested lists."""
    schema = core_schema.no_info_plain_validator_function(
        partial(np.array, dtype=dtype),
        serialization=core_schema.plain_serializer_function_ser_schema(write),
    )
    return GetPydanticSchema(lambda *_: schema)


Floats = Annotated[np.ndarray, as_lists(float)]

_adapter: Callable[[type], TypeAdapter] = cache(TypeAdapter)


class Storable:
    """For a dataclass whose field names are keys in the file format.

    A new field needs a default, and a renamed one needs `Field(alias=...)` with its stored key.
    """

    def to_dict(self) -> dict[str, Any]:
        return _adapter(type(self)).dump_python(self, by_alias=True)

    @classmethod
    def from_dict(cls, stored: dict[str, Any]) -> Self:
        return _adapter(cls).validate_python(stored)
