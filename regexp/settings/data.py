"""Which rows a job uses, and how they are divided."""

from typing import Annotated, Literal

from regexp.settings.fields import (
    Auto,
    Count,
    Flag,
    Name,
    Names,
    Natural,
    NonNegative,
    Positive,
    Settings,
    Several,
    Share,
    Whole,
    rule,
)


class Dataset(Settings):
    name: str
    n: Annotated[Whole, rule("a whole number from 4 to 10,000,000", ge=4, le=10**7)] = 4
    noise: NonNegative = 0
    seed: Natural = 0
    n_inputs: Count = 1
    n_active: Count = 1
    path: Name = None
    test: Name = None
    target: Names = ()
    task: Literal["auto", "regression", "classification"] = "auto"
    drop: Names = ()
    categorical: Names = ()
    missing: Names = ()
    weights: Name = None
    numeric: Names = ()
    header: Annotated[bool | None, rule("true, false or null")] = None
    delimiter: Name = None
    decimal: Name = None
    dayfirst: Annotated[bool | None, rule("true, false or null")] = None
    sheet: Name = None
    encoding: Name = None
    match_case: Flag = False
    max_levels: Annotated[Several | Auto, rule("a whole number, 2 or more, or auto")] = "auto"
    clip: Annotated[Positive | Auto | None, rule("a number above 0, auto or null")] = None
    target_transform: Annotated[Literal["log"] | None, rule("log or null")] = None
    label_noise: Share = 0

    @property
    def is_npz(self) -> bool:
        return (self.path or "").endswith(".npz")


class Split(Settings):
    name: str
    column: Name = None


class Holdout(Settings):
    fraction: Share
    seed: Natural
