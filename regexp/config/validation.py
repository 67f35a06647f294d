"""A composed configuration to a typed job."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from regexp.cells import cell
from regexp.config.conflicts import require_consistent
from regexp.config.experiments import SUFFIXES
from regexp.config.overrides import key_of, value_of
from regexp.config.quoting import unquoted
from regexp.errors import UserError, suggestion
from regexp.settings import Job, keys
from regexp.studies.shared.rules import Config, foreign_keys, rules_of


def to_job(config: Config, typed: Sequence[str], arguments: Sequence[str]) -> Job:
    """`typed` are the keys that the user overrode, and `arguments` how."""
    command = config["command"]
    own = {key: value for key, value in config.items() if key not in foreign_keys(command)}
    own |= {group: keys.with_own_keys(group, own[group]) for group in keys.GROUPS if group in own}
    own = rules_of(command).completed(own, config, typed)
    if own["model"].get("activation") == "auto":
        own["model"]["activation"] = "relu"
    overrides = {key: cell(config, key) for key in typed if key != "experiment"}
    own |= {"overrides": overrides, "arguments": arguments, "experiment": _experiment(arguments)}
    try:
        job = Job.model_validate(own)
    except ValidationError as error:
        raise UserError(_message(error.errors()[0], config)) from None
    require_consistent(job)
    return job


def _experiment(arguments: Sequence[str]) -> str | None:
    """Its name, which leaves no trace in the configuration. A file's is its stem."""
    name = next((unquoted(value_of(w)) for w in arguments if key_of(w) == "experiment"), "")
    if name.endswith(SUFFIXES):
        return Path(name).stem
    return None if name in ("", "null") else name


def _message(error: Mapping[str, Any], config: Config) -> str:
    path = [str(part) for part in error["loc"]]
    path = ["penalty", *path[2:]] if path[0] == "candidates" else path
    if error["type"] == "extra_forbidden":
        keys.require_key(".".join(path))
    key = next(key for key in (".".join(path[:2]), path[0]) if key in keys.fields())
    field, value = keys.fields()[key], cell(config, key)
    choices = get_args(field.annotation) if get_origin(field.annotation) is Literal else ()
    rule = field.description or (choices and f"one of {', '.join(choices)}")
    typed = f"{key}={'null' if value is None else value}"
    return (
        f"{typed} must be {rule}.{suggestion(str(value), choices)}"
        if rule
        else f"{typed}: {error['msg']}."
    )
