"""Overrides to jobs, through Hydra's own composition and sweep grammar. Nothing is written."""

from argparse import Namespace
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from itertools import islice, product
from math import prod
from pathlib import Path
from typing import Any, cast

from hydra import version
from hydra._internal.config_loader_impl import ConfigLoaderImpl
from hydra._internal.utils import create_config_search_path
from hydra.core.config_search_path import SearchPathQuery
from hydra.core.override_parser.overrides_parser import OverridesParser
from hydra.core.utils import setup_globals
from hydra.errors import HydraException, OverrideParseException
from hydra.types import RunMode
from omegaconf import DictConfig, OmegaConf
from omegaconf.errors import OmegaConfBaseException
from yaml import YAMLError

from regexp.cli import keys, quoting
from regexp.cli.conflicts import require_effect
from regexp.cli.main import STUDIES
from regexp.cli.validation import to_job
from regexp.errors import UserError, suggestion
from regexp.settings import Job

MAX_JOBS = 10_000


@contextmanager
def as_user_errors() -> Iterator[None]:
    try:
        yield
    except OverrideParseException as error:
        raise UserError(
            f"{error.override} cannot be read as key=value. Write a list as key=[a,b]."
        ) from error
    except (HydraException, OmegaConfBaseException, YAMLError) as error:
        lines = (
            (str(error).strip() or str(error.__cause__))
            .partition("\n\nConfig search path")[0]
            .splitlines()
        )
        raise UserError(" ".join(line.strip() for line in lines[:4] if line.strip())) from error


def key_of(word: str) -> str:
    return word.partition("=")[0].lstrip("+~")


def job_from(config: DictConfig, words: Sequence[str], arguments: Sequence[str] = ()) -> Job:
    """`words` are the job's overrides, as Hydra was given them."""
    own = OmegaConf.masked_copy(config, [str(key) for key in config if key != "hydra"])
    typed = [key for key in map(key_of, words) if not key.startswith("hydra")]
    resolved = cast(
        dict[str, Any], OmegaConf.to_container(own, resolve=True, throw_on_missing=True)
    )
    return to_job(resolved, typed, arguments)


class Request:
    """One command line. `master` is its configuration before any sweep is expanded."""

    def __init__(self, command: str, flags: Namespace) -> None:
        self.command, self.flags = command, flags
        version.setbase("1.3")
        setup_globals()
        path = create_config_search_path(flags.config_path or str(keys.CONFIGS))
        if flags.config_dir:
            if not Path(flags.config_dir).is_dir():
                raise UserError(f"--config-dir {flags.config_dir} is not a folder.")
            path.prepend(
                "command-line",
                f"file://{Path(flags.config_dir).absolute()}",
                SearchPathQuery(provider="schema"),
            )
        self.loader = ConfigLoaderImpl(path)
        self.parser = OverridesParser.create(self.loader)
        self.groups = self.loader.list_groups("")
        self.words = [self._rewritten(word, flags.multirun) for word in flags.overrides]
        self.choices = self._choices(self.words, flags.multirun)
        self.first = [choices[0] for choices in self.choices]
        self.master = self._compose(self.first)
        self.multirun = flags.multirun or self.master.hydra.mode == RunMode.MULTIRUN
        self.fused = not self.multirun or self.plugins == ("BasicLauncher", "BasicSweeper")

    @property
    def plugins(self) -> tuple[str, ...]:
        return tuple(
            self.master.hydra[kind]._target_.rpartition(".")[2] for kind in ("launcher", "sweeper")
        )

    @property
    def searches(self) -> bool:
        """Whether a sweeper makes up the jobs as it goes."""
        return self.multirun and self.plugins[1] != "BasicSweeper"

    def _rewritten(self, word: str, multirun: bool) -> str:
        """Check the key, and protect the value. Any option's key may be set: validation sorts them."""
        key, (head, equals, value) = key_of(word), word.partition("=")
        if word.startswith("~"):
            return word
        if not equals:
            raise UserError(
                f"{word} is not key=value."
                + f" For a file, write dataset={word}."
                * Path(word).suffix.isascii()
                * ("." in word)
            )
        if key.startswith("hydra"):
            return f"{head}={quoting.protected(key, value, multirun)}"
        if key == "dataset":
            names = quoting.items(value) if multirun else [value]
            return "dataset=" + ",".join(self._dataset(quoting.unquoted(name)) for name in names)
        if key in self.groups and (key != "posterior" or self.command == "bayes"):
            return f"{key if key in (*keys.GROUPS, 'experiment') else head}={value}"
        keys.require_key(key)
        if key == "posterior":
            raise UserError(f"posterior has no effect in {self.command}. Use regexp bayes.")
        return f"++{key}={quoting.protected(key, value, multirun)}"

    def _dataset(self, name: str) -> str:
        known = self.loader.get_group_options("dataset")
        if (
            name not in known
            and not any(mark in name for mark in "./\\")
            and not Path(name).exists()
        ):
            hint = suggestion(name, known) or f" The built-in ones are {', '.join(known)}."
            raise UserError(f"dataset={name} is neither built in nor a file.{hint}")
        return name if name in known else quoting.literal(name)

    def _choices(self, words: Sequence[str], multirun: bool) -> list[list[str]]:
        """For each key, the overrides that a sweep goes through. A later word replaces an earlier."""
        by_key = {}
        for word, override in zip(words, self.parser.parse_overrides(list(words)), strict=True):
            key, head = key_of(word), word.partition("=")[0]
            if not override.is_sweep_override():
                by_key[key] = [word]
            elif not multirun:
                value = word.partition("=")[2]
                raise UserError(
                    f"{key}={value} is a sweep. Add -m for one job each, or write {key}=[{value}] for a list."
                )
            elif override.is_discrete_sweep():
                by_key[key] = [
                    f"{head}={value}"
                    for value in islice(override.sweep_string_iterator(), MAX_JOBS + 1)
                ]
            else:  # A sweeper's interval is checked at its ends.
                span: Any = override.value()
                by_key[key] = [f"{head}={span.start}", f"{head}={span.end}"]
            if not by_key[key]:
                raise UserError(f"{word.lstrip('+')} sweeps over no values.")
        for choice in (
            choice
            for key in by_key.keys() & set(self.groups) - {"dataset"}
            for choice in by_key[key]
        ):
            self._require_option(key_of(choice), choice.partition("=")[2])
        return list(by_key.values())

    def _require_option(self, group: str, name: str) -> None:
        known = self.loader.get_group_options(group)
        if name not in known and "/" not in name and name:
            raise UserError(
                f"{group}={name} must be one of {', '.join(known)}.{suggestion(name, known)}"
            )

    def for_hydra(self, words: Sequence[str]) -> list[str]:
        """`dataset=PATH` is short for `dataset=file dataset.path=PATH`."""
        expanded = []
        for word in words:
            is_path = key_of(word) == "dataset" and "'" in word
            expanded += (
                ["dataset=file", "++dataset.path=" + word.partition("=")[2]] if is_path else [word]
            )
        return expanded

    def _compose(self, words: Sequence[str]) -> DictConfig:
        """An experiment may sweep `command`, which picks the primary config."""
        command = next((w.partition("=")[2] for w in words if key_of(w) == "command"), self.command)
        if command not in STUDIES:
            raise UserError(f"command={command} must be one of {', '.join(STUDIES)}.")
        return self.loader.load_configuration(
            self.flags.config_name or command, self.for_hydra(words), RunMode.RUN, False, False
        )

    def jobs(self) -> list[Job]:
        """Every job of the sweep, validated. Of a search: each value once, beside the first of the rest."""
        params = (self.master.hydra.sweeper.get("params") or {}) if self.multirun else {}
        preset = self._choices(
            [self._rewritten(f"{key}={value}", True) for key, value in params.items()], True
        )
        typed = {key_of(word) for word in self.first}
        axes = [choices for choices in preset if key_of(choices[0]) not in typed] + self.choices
        if self.searches:
            first = [axis[0] for axis in axes]
            points = dict.fromkeys(
                tuple([*first[:at], word, *first[at + 1 :]])
                for at, axis in enumerate(axes)
                for word in (axis[0], axis[-1])
            )
        elif (n_jobs := prod(map(len, axes))) > MAX_JOBS:
            raise UserError(
                f"This sweep has {n_jobs:,} jobs or more, and the limit is {MAX_JOBS:,}. Shorten it."
            )
        else:
            points = dict.fromkeys(product(*axes))
        jobs = [self._job(list(words)) for words in points]
        require_effect(jobs)
        return jobs

    def _job(self, words: list[str]) -> Job:
        config = self.master if words == self.first else self._compose(words)
        as_typed = {
            rewritten: word
            for rewritten, word in zip(self.words, self.flags.overrides, strict=True)
        }
        arguments = [as_typed.get(word, word.lstrip("+")) for word in words]
        flags = [f"--config-dir={self.flags.config_dir}"] * bool(self.flags.config_dir)
        return job_from(config, words, [*arguments, *flags])

    def out(self, jobs: Sequence[Job]) -> Path | None:
        """`out`, or Hydra's own key for it if the user set that."""
        if len({job.out for job in jobs}) > 1:
            raise UserError("out must be the same for every job: a multirun has one folder.")
        key = "hydra.sweep.dir" if self.multirun else "hydra.run.dir"
        out = jobs[0].out or (key in map(key_of, self.words) and OmegaConf.select(self.master, key))
        return Path(out) if out else None
