"""A group of settings, which explains a bad value in one line."""

from array import array
from difflib import get_close_matches
from typing import Annotated, Any

from pydantic import BaseModel, BeforeValidator, ConfigDict, ValidationError
from pydantic.fields import FieldInfo

from hat_tracker_ros.errors import InputError

_BOUNDS = {"ge": "at least", "gt": "above", "le": "at most"}


def _as_texts(value: Any) -> list[str]:
    return [str(item) for item in (value if isinstance(value, list | tuple | array) else [value])]


Texts = Annotated[tuple[str, ...], BeforeValidator(_as_texts)]  # one may stand for a list of one
Numbers = Annotated[tuple[int, ...], BeforeValidator(_as_texts)]


class Section(BaseModel):
    model_config = ConfigDict(frozen=True, extra="forbid", allow_inf_nan=False)

    def __init__(self, **values: Any) -> None:
        try:
            super().__init__(**values)
        except ValidationError as error:
            raise InputError(self._explain(error, values)) from None

    @classmethod
    def _explain(cls, error: ValidationError, values: dict[str, Any]) -> str:
        problem = error.errors()[0]
        if not problem["loc"]:
            return str(problem["ctx"]["error"])
        name = str(problem["loc"][0])
        if name not in cls.model_fields:
            return explain_unknown(name, list(cls.model_fields))
        allowed = allowed_range(cls.model_fields[name])
        reason = f"must be {allowed}" if allowed else f"is invalid ({problem['msg']})"
        return f"{name} {reason}, got {values[name]!r}"


def allowed_range(field: FieldInfo) -> str:
    """A numeric setting's range in words; empty for other settings."""
    bounds = [
        f"{words} {getattr(constraint, bound)}"
        for constraint in field.metadata
        for bound, words in _BOUNDS.items()
        if hasattr(constraint, bound)
    ]
    kind = "a whole number" if field.annotation is int else "a number"
    return f"{kind}, {' and '.join(bounds)}" if bounds else ""


def explain_unknown(name: str, known: list[str]) -> str:
    guesses = get_close_matches(name, known, n=1)
    return f"{name} is not a setting" + (f"; did you mean {guesses[0]}?" if guesses else "")
