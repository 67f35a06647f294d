"""What a command accepts, judged before any data is read. Nothing here may import torch."""

from collections.abc import Collection, Iterator
from functools import cache
from importlib import import_module
from typing import Any

from regexp.settings import Job
from regexp.studies import STUDIES

Config = dict[str, Any]


class Rules:
    """The rules of a plain command. Each command's `rules.py` has a `RULES` that amends them."""

    # One line for --help.
    purpose = ""
    # Top-level keys that no other command has.
    own_keys: tuple[str, ...] = ()
    # Top-level keys of all commands that this one has no use for.
    ignored_keys: tuple[str, ...] = ()
    # Whether folds choose among its settings, which gives it a cv_loss.
    chooses = False
    # Whether it takes derivatives over all rows at once.
    uses_all_rows = False

    def completed(self, config: Config, given: Config, typed: Collection[str]) -> Config:
        """`config`, with what the command derives from it.

        `given` still has the keys that the chosen options lack. `typed` are those the user set.
        """
        return config

    def contradictions(self, job: Job) -> Iterator[str]:
        """A message for each setting that the command cannot honour."""
        return iter(())

    def why_unused(self, job: Job, key: str) -> str | None:
        """What completes "KEY has no effect …", if the command ignores the key."""
        return None

    def uses(self, job: Job, key: str) -> bool:
        """Whether the command uses a key even where the job's other settings would not."""
        return False

    def n_kept_networks(self, job: Job, n_replicates: int) -> float:
        """The sets of weights that stay in memory, for each fit on average."""
        return (1 + job.mc_samples) / (1 + n_replicates)

    def n_gradients(self, job: Job) -> int | None:
        """Gradients over all rows that a fit takes, where it does not train in steps."""
        return None


@cache
def rules_of(command: str) -> Rules:
    return import_module(f"regexp.studies.{command}.rules").RULES


@cache
def foreign_keys(command: str) -> set[str]:
    """The top-level keys that belong to other commands."""
    owned = {key for name in STUDIES for key in rules_of(name).own_keys}
    return owned - set(rules_of(command).own_keys)
