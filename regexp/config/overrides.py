"""Overrides as users type them, to overrides as Hydra reads them."""

from collections.abc import Sequence
from itertools import islice
from math import ceil
from pathlib import Path
from typing import Any

from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.override_parser.types import Override

from regexp.config import experiments, quoting
from regexp.config.hydra_internals import Loader, alternatives
from regexp.errors import UserError, suggestion
from regexp.settings import keys
from regexp.studies.shared.rules import foreign_keys

MAX_JOBS = 10_000


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def value_of(word: str) -> str:
    return word.partition("=")[2]


def for_hydra(words: Sequence[str]) -> list[str]:
    """`dataset=PATH` is short for `dataset=file dataset.path=PATH`. Only paths are quoted there."""
    expanded = []
    for word in words:
        if key_of(word) == "dataset" and "'" in word:
            expanded += ["dataset=file", f"++dataset.path={value_of(word)}"]
        else:
            expanded.append(word)
    return expanded


class Grammar:
    """The overrides of one command, with the options that Hydra can find."""

    def __init__(self, command: str, config_path: str | None, config_dir: str | None) -> None:
        if config_dir and not Path(config_dir).is_dir():
            raise UserError(f"--config-dir {config_dir} is not a folder.")
        self.command, self.config_dir = command, config_dir
        self.loader = Loader(config_path, config_dir)
        self.parser, self.groups = OverridesParser.create(self.loader), self.loader.list_groups("")
        # For each rewritten word, how a user would type it; and the keys that an experiment sets.
        self.as_typed: dict[str, str] = {}
        self.set_by: dict[str, tuple[str, ...]] = {}
        self._parsed: dict[str, Override] = {}

    def is_group(self, key: str) -> bool:
        return key != "hydra" and (key in self.groups or "/" in key)

    def options(self, group: str) -> list[str]:
        """Those that can be typed: an experiment's file goes by its path."""
        known = self.loader.get_group_options(group)
        return [name for name in known if not name.startswith(experiments.PREFIX)]

    def parsed(self, word: str) -> Override:
        if word not in self._parsed:
            (self._parsed[word],) = self.parser.parse_overrides([word])
        return self._parsed[word]

    def rewritten(self, word: str, multirun: bool) -> str:
        """Check the key, and protect the value. Validation says if the option has that key."""
        new = self._rewritten(word, multirun)
        self.as_typed[new] = word
        if multirun and key_of(word) in (*quoting.USERS_TEXT, "experiment"):
            for item in quoting.items(value_of(word)):
                single = f"{key_of(word)}={item}"
                self.as_typed[self._rewritten(single, multirun)] = single
        return new

    def _rewritten(self, word: str, multirun: bool) -> str:
        key, (head, equals, value) = key_of(word), word.partition("=")
        if word.startswith("~"):
            return word
        if not equals:
            key = "experiment" if word.endswith(experiments.SUFFIXES) else "dataset"
            hint = f" For a file, write {key}={word}." if "." in word else ""
            raise UserError(f"{word} is not key=value.{hint}")
        if key.startswith("hydra"):
            return f"{head}={quoting.protected(key, value, multirun)}"
        if key in ("dataset", "experiment"):
            option = self._dataset if key == "dataset" else self._experiment
            names = quoting.items(value) if multirun else [value]
            return f"{key}=" + ",".join(option(quoting.unquoted(name)) for name in names)
        if key == "posterior" and key in foreign_keys(self.command):
            raise UserError(f"posterior has no effect in {self.command}. Use regexp bayes.")
        if key in self.groups:
            return f"{key if key in keys.GROUPS else head}={value}"
        keys.require_key(key)
        return f"++{key}={quoting.protected(key, value, multirun)}"

    def _dataset(self, name: str) -> str:
        if name in (known := self.options("dataset")):
            return name
        if not any(mark in name for mark in "./\\") and not Path(name).exists():
            hint = suggestion(name, known) or f" The built-in ones are {', '.join(known)}."
            raise UserError(f"dataset={name} is neither built in nor a file.{hint}")
        return quoting.literal(name)

    def _experiment(self, name: str) -> str:
        experiment = experiments.find(name, self.config_dir, self.command)
        self.set_by[f"experiment={experiment.option}"] = experiment.settings
        return experiment.option

    def axes(self, words: Sequence[str], multirun: bool) -> list[list[str]]:
        """For each key, the words that a sweep goes through. A later word replaces an earlier.

        An axis stops once it is past MAX_JOBS; `length` has its true length.
        """
        by_key = {key_of(word): self._axis(word, multirun) for word in words}
        for group in by_key.keys() & set(self.groups) - {"dataset"}:
            for word in by_key[group]:
                name = value_of(word)
                if name and "/" not in name and not name.startswith(experiments.PREFIX):
                    keys.require_option(group, name, self.options(group))
        return list(by_key.values())

    def length(self, word: str) -> int:
        """How many values a word sweeps over."""
        override = self.parsed(word)
        if override.is_range_sweep():
            span: Any = override.value()
            if (length := ceil((span.stop - span.start) / span.step)) > MAX_JOBS:
                return length
        return len(list(override.sweep_iterator())) if override.is_discrete_sweep() else 1

    def _axis(self, word: str, multirun: bool) -> list[str]:
        key, (head, _, value), override = key_of(word), word.partition("="), self.parsed(word)
        if not override.is_sweep_override():
            return [word]
        if not multirun:
            raise UserError(
                f"{key}={value} is a sweep. Add -m for one job each, or write {key}=[{value}] for "
                "a list."
            )
        if not override.is_discrete_sweep():  # A sweeper's interval is checked at its ends.
            span: Any = override.value()
            return [f"{head}={span.start}", f"{head}={span.end}"]
        axis = {
            f"{head}={each.get_value_element_as_str()}": each
            for each in islice(alternatives(override), MAX_JOBS + 1)
        }
        if not axis:
            raise UserError(f"{word.lstrip('+')} sweeps over no values.")
        self._parsed |= axis
        return list(axis)
