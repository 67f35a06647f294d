"""Overrides given as Python values, to the words of a command line."""

import re
import shlex
from collections.abc import Iterable, Iterator, Mapping
from os import PathLike, fspath
from typing import Any

from regexp.config import quoting
from regexp.errors import UserError

Overrides = Iterable[str] | Mapping[str, Any] | None
BARE_WORD = re.compile(r"(?!(true|false|null|inf|nan)$)[a-z_]\w*", re.IGNORECASE | re.ASCII)


def words_of(overrides: Overrides) -> list[str]:
    """
    >>> words_of({"model": {"hidden": (8, 4)}, "refit": True, "dataset.drop": ["id", "a, b"]})
    ['model.hidden=[8,4]', 'refit=true', "dataset.drop=[id,'a, b']"]
    """
    if isinstance(overrides, Mapping):
        return [f"{key}={text_of(key, value)}" for key, value in flattened(overrides)]
    if isinstance(overrides, str):
        return shlex.split(overrides)
    if overrides is None:
        return []
    is_frame = hasattr(overrides, "columns")
    words: list[Any] = (
        list(overrides) if isinstance(overrides, Iterable) and not is_frame else [overrides]
    )
    for word in words:
        if not isinstance(word, str):
            raise UserError(
                "The overrides must be a dict, or a list of key=value strings, and not "
                f"{type(word).__name__}. A DataFrame goes in data=."
            )
    return words


def flattened(settings: Mapping[Any, Any], prefix: str = "") -> Iterator[tuple[str, Any]]:
    """Dotted keys, with their values."""
    for key, value in settings.items():
        if isinstance(value, Mapping) and value:
            yield from flattened(value, f"{prefix}{key}.")
        else:
            yield f"{prefix}{key}", value


def text_of(key: str, value: Any) -> str:
    """A string means what it would on the command line, and a `range` is a sweep."""
    if isinstance(value, range):
        return f"range({value.start},{value.stop},{value.step})"
    return fspath(value) if isinstance(value, str | PathLike) else item_of(key, value)


def item_of(key: str, value: Any) -> str:
    """A value as one item of a list or a sweep."""
    if hasattr(value, "tolist"):  # The arrays and scalars of numpy, and the indexes of pandas.
        value = value.tolist()
    if value is None:
        return "null"
    if isinstance(value, bool | int | float):
        return str(value).lower()
    if isinstance(value, str | PathLike):
        return _quoted(key, fspath(value))
    if isinstance(value, Mapping):
        return "{" + ",".join(f"{name}:{item_of(key, each)}" for name, each in value.items()) + "}"
    if isinstance(value, list | tuple | range):
        return "[" + ",".join(item_of(key, each) for each in value) + "]"
    raise UserError(f"{key} must be a number, a string or a list, and not {type(value).__name__}.")


def _quoted(key: str, text: str) -> str:
    if BARE_WORD.fullmatch(text):
        return text
    if key not in quoting.USERS_TEXT:
        return quoting.literal(text)
    return f'"{text}"' if "'" in text else f"'{text}'"
