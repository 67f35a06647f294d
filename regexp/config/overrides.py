"""Overrides as users type them, to overrides as Hydra reads them."""

from collections.abc import Sequence
from itertools import islice
from pathlib import Path
from typing import Any

from hydra.core.config_loader import ConfigLoader
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from regexp.config import quoting
from regexp.errors import UserError, suggestion
from regexp.settings import keys
from regexp.studies.shared.rules import foreign_keys

MAX_JOBS = 10_000


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def value_of(word: str) -> str:
    return word.partition("=")[2]


def names_a_file(word: str) -> bool:
    """Whether a rewritten word is `dataset=PATH`. Only paths are quoted there."""
    return key_of(word) == "dataset" and "'" in word


def for_hydra(words: Sequence[str]) -> list[str]:
    """`dataset=PATH` is short for `dataset=file dataset.path=PATH`."""
    expanded = []
    for word in words:
        long = ["dataset=file", f"++dataset.path={value_of(word)}"]
        expanded += long if names_a_file(word) else [word]
    return expanded


class Grammar:
    """The overrides of one command, with the options that `loader` can find."""

    def __init__(self, command: str, loader: ConfigLoader) -> None:
        self.command, self.loader = command, loader
        self.parser, self.groups = OverridesParser.create(loader), loader.list_groups("")

    def rewritten(self, word: str, multirun: bool) -> str:
        """Check the key, and protect the value. Validation says if the option has that key."""
        key, (head, equals, value) = key_of(word), word.partition("=")
        if word.startswith("~"):
            return word
        if not equals:
            hint = f" For a file, write dataset={word}." if "." in word else ""
            raise UserError(f"{word} is not key=value.{hint}")
        if key.startswith("hydra"):
            return f"{head}={quoting.protected(key, value, multirun)}"
        if key == "dataset":
            names = quoting.items(value) if multirun else [value]
            return "dataset=" + ",".join(self._dataset(quoting.unquoted(name)) for name in names)
        if key == "posterior" and key in foreign_keys(self.command):
            raise UserError(f"posterior has no effect in {self.command}. Use regexp bayes.")
        if key in self.groups:
            return f"{key if key in (*keys.GROUPS, 'experiment') else head}={value}"
        keys.require_key(key)
        return f"++{key}={quoting.protected(key, value, multirun)}"

    def _dataset(self, name: str) -> str:
        if name in (known := self.loader.get_group_options("dataset")):
            return name
        if not any(mark in name for mark in "./\\") and not Path(name).exists():
            hint = suggestion(name, known) or f" The built-in ones are {', '.join(known)}."
            raise UserError(f"dataset={name} is neither built in nor a file.{hint}")
        return quoting.literal(name)

    def axes(self, words: Sequence[str], multirun: bool) -> list[list[str]]:
        """For each key, the words that a sweep goes through. A later word replaces an earlier."""
        parsed = zip(words, self.parser.parse_overrides(list(words)), strict=True)
        by_key = {key_of(word): _axis(word, override, multirun) for word, override in parsed}
        for group in by_key.keys() & set(self.groups) - {"dataset"}:
            for name in map(value_of, by_key[group]):
                if name and "/" not in name:
                    keys.require_option(group, name, self.loader.get_group_options(group))
        return list(by_key.values())


def _axis(word: str, override: Override, multirun: bool) -> list[str]:
    key, (head, _, value) = key_of(word), word.partition("=")
    if not override.is_sweep_override():
        return [word]
    if not multirun:
        raise UserError(
            f"{key}={value} is a sweep. Add -m for one job each, or write {key}=[{value}] for a "
            "list."
        )
    if not override.is_discrete_sweep():  # A sweeper's interval is checked at its ends.
        span: Any = override.value()
        return [f"{head}={span.start}", f"{head}={span.end}"]
    if not (values := list(islice(override.sweep_string_iterator(), MAX_JOBS + 1))):
        raise UserError(f"{word.lstrip('+')} sweeps over no values.")
    return [f"{head}={value}" for value in values]
