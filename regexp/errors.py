"""The one error that means "the user's mistake", and the hint that usually goes with it."""

from collections.abc import Iterable
from difflib import get_close_matches


class UserError(ValueError):
    """Bad input. The message names the key as typed, the value, the rule and a way out."""


def suggestion(word: str, known: Iterable[str]) -> str:
    """A sentence that offers the nearest known word, or nothing if none is near.

    >>> suggestion("prise", ["price", "rooms"])
    ' Did you mean "price"?'
    """
    nearest = get_close_matches(word, list(known), n=1)
    return f' Did you mean "{nearest[0]}"?' if nearest else ""
