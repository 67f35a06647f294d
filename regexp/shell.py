"""Commands as text to paste into a shell."""

import os
import re
import shlex
from collections.abc import Iterable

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
