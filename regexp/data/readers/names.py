"""Finding a column from the way that someone typed its name."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from regexp.errors import UserError, suggestion


def tidy(text: str) -> str:
    """Text without padding, line breaks or invisible characters, and with accents composed."""
    return " ".join(re.sub("[\0\ufeff\u200b]", "", unicodedata.normalize("NFC", text)).split())


def loose(name: str) -> str:
    """A name without its case, spaces, underscores and comment mark.

    >>> loose(" Body Mass ") == loose("body_mass")
    True
    """
    return re.sub(r"^# |[ _]", "", unicodedata.normalize("NFKC", tidy(name)).casefold())


def number_repeats(names: Sequence[str]) -> list[str]:
    """Every copy of a repeated name gets a number, so that none passes for the only one.

    >>> number_repeats(["call", "size", "call"])
    ['call (1)', 'size', 'call (2)']
    """
    totals, seen, numbered = Counter(names), Counter[str](), []
    for name in names:
        own = name
        while totals[name] > 1 and own in totals:
            seen[name] += 1
            own = f"{name} ({seen[name]})"
        numbered.append(own)
    return numbered


def match_columns(names: Iterable[str], columns: Iterable[str]) -> dict[str, str]:
    """The column for each name that has one: its exact match, or else its only loose match."""
    wanted, present = set(names), set(columns)
    spare: dict[str, list[str]] = {}
    for column in present - wanted:
        spare.setdefault(loose(column), []).append(column)
    near = {name: spare.get(loose(name), []) for name in wanted - present}
    exact = {name: name for name in wanted & present}
    return exact | {name: found[0] for name, found in near.items() if len(found) == 1}


def find_column(name: str, columns: Iterable[str], key: str) -> str:
    """The column that `key=name` means: by name, or failing that by zero-based position."""
    known = list(columns)
    if name in known:
        return name
    if found := match_columns([name], known):
        return found[name]
    if name.isdecimal() and int(name) < len(known):
        return known[int(name)]
    hint = f" Positions run from 0 to {len(known) - 1}." if name.isdecimal() else ""
    hint = hint or suggestion(name, known) or f" Its columns are {listing(known, 12)}."
    raise UserError(f"{key}={name} is not a column of the table.{hint}")


def rejoined(words: Sequence[str], columns: Sequence[str]) -> list[str]:
    """A list that was cut at its commas, with the names that hold a comma put back together.

    >>> rejoined(["Price", " USD", "rooms"], ["rooms", "Price, USD"])
    ['Price, USD', 'rooms']
    """
    with_commas = {loose(column) for column in columns if "," in column}
    names, at = [], 0
    while at < len(words):
        ends = range(at + 2, len(words) + 1) if with_commas else ()
        end = max((e for e in ends if loose(",".join(words[at:e])) in with_commas), default=at + 1)
        names.append(",".join(words[at:end]))
        at = end
    return names


def require_columns(names: Sequence[str], columns: Iterable[str], source: str) -> dict[str, str]:
    """The column for every name, or an error that lists those that are absent."""
    known = list(columns)
    found = match_columns(names, known)
    if absent := [name for name in names if name not in found]:
        raise UserError(
            f"{source} lacks {count(len(absent), 'column')} that training used: "
            f"{listing(absent, 12)}. It has {listing(known, 12)}. Add or rename what is missing."
        )
    return found


def listing(words: Sequence[str], limit: int = 4) -> str:
    """The first few words, quoted, for a message.

    >>> listing(["a", "b", "c"], 2)
    '"a", "b" and 1 more'
    """
    shown = ", ".join(f'"{tidy(word)[:60]}"' for word in words[:limit])
    return shown + (f" and {len(words) - limit} more" if len(words) > limit else "")


def count(n: int, noun: str) -> str:
    return f"{n:,} {noun}{'' if n == 1 else 's'}"
