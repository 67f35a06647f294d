"""The kinds of value that a key can take, each with its rule in words."""

from typing import Annotated, Any, Literal

from pydantic import BaseModel, BeforeValidator, ConfigDict, Field


def _not_boolean(value: Any) -> Any:
    if isinstance(value, bool):
        raise ValueError("a truth value is not a number")
    return value


def _listed(value: Any) -> Any:
    if value is None:
        return ()
    return value if isinstance(value, list | tuple) else (value,)


def _texts(value: Any) -> tuple[str, ...]:
    return tuple(str(item) for item in _listed(value))


def _text(value: Any) -> Any:
    return str(value) if isinstance(value, int | float) else value


def rule(text: str, **limits: Any) -> Any:
    return Field(description=text, **limits)


Number = Annotated[float, BeforeValidator(_not_boolean)]
Whole = Annotated[int, BeforeValidator(_not_boolean)]
Positive = Annotated[Number, rule("a number above 0", gt=0)]
NonNegative = Annotated[Number, rule("a number, 0 or more", ge=0)]
Share = Annotated[Number, rule("a number from 0 up to, but not including, 1", ge=0, lt=1)]
Count = Annotated[Whole, rule("a whole number, 1 or more", ge=1)]
Several = Annotated[Whole, rule("a whole number, 2 or more", ge=2)]
Natural = Annotated[Whole, rule("a whole number, 0 or more", ge=0, lt=2**63)]
Flag = Annotated[bool, rule("true or false")]
Name = Annotated[str | None, BeforeValidator(_text), rule("one name")]
Names = Annotated[tuple[str, ...], BeforeValidator(_texts)]
Auto = Literal["auto"]
Listed = BeforeValidator(_listed)
Sizes = Annotated[
    Annotated[tuple[NonNegative, ...], Listed, Field(min_length=1)] | Auto,
    rule("a number that is 0 or more, a list of them, or auto"),
]
Shares = Annotated[
    Annotated[tuple[Share, ...], Listed, Field(min_length=1)] | Auto,
    rule("a number from 0 to below 1, a list of them, or auto"),
]
Fractions = Annotated[
    Annotated[tuple[Annotated[Number, Field(ge=0, le=1)], ...], Listed, Field(min_length=1)] | Auto,
    rule("a number from 0 to 1, a list of them, or auto"),
]


class Settings(BaseModel):
    model_config = ConfigDict(
        frozen=True,
        extra="forbid",
        allow_inf_nan=False,
        populate_by_name=True,
        serialize_by_alias=True,
        defer_build=True,
    )

    def __hash__(self) -> int:
        return hash(self.model_dump_json())
