"""Commands as text to paste into a shell."""

import os
import re
import shlex
from collections.abc import Iterable, Sequence

PLAIN = re.compile(r"[\w@%+=:,./-]+")


def command_text(words: Iterable[str]) -> str:
    """The words, quoted only where the user's shell needs it.

    >>> command_text(["regexp", "cv", "dataset=été.csv", "dataset.target=Prix (€)"])
    "regexp cv dataset=été.csv 'dataset.target=Prix (€)'"
    """
    return " ".join(word if _is_plain(word) else shlex.quote(word) for word in words)


def _is_plain(word: str) -> bool:
    # These shells take a list's brackets for a pattern, and stop when no file matches it.
    if not os.environ.get("SHELL", "").endswith(("zsh", "csh")):
        word = word.replace("[", "").replace("]", "")
    return bool(PLAIN.fullmatch(word))


def call_text(command: str, words: Sequence[str], frames: Sequence[str] = ()) -> str:
    """A command, or the Python call if DataFrames were given under these names.

    >>> call_text("cv", ["seed=1"], ["data"])
    "regexp.run('cv', ['seed=1'], data=...)"
    """
    if not frames:
        return command_text(["regexp", command, *words])
    given = ", ".join(f"{name}=..." for name in frames)
    return f"regexp.run({command!r}, {list(words)!r}, {given})"
