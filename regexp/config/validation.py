"""A composed configuration to a typed job."""

from collections.abc import Mapping, Sequence
from typing import Any, Literal, get_args, get_origin

from pydantic import ValidationError

from regexp.cells import cell
from regexp.config.conflicts import require_consistent
from regexp.errors import UserError, suggestion
from regexp.settings import STRENGTHS, Job, keys

OTHER_METHODS = (*STRENGTHS[1:], "early_stopping", "ensemble", "mix")
Config = dict[str, Any]


def to_job(config: Config, typed: Sequence[str], arguments: Sequence[str]) -> Job:
    """`typed` are the keys that the user overrode, and `arguments` how."""
    own = {
        key: value
        for key, value in config.items()
        if keys.ONLY_FOR.get(key, config["command"]) == config["command"]
    }
    for group in keys.GROUPS:
        if group in own:
            own[group] = _with_own_keys(group, own[group])
    if own["model"].get("activation") == "auto":
        # Samplers follow a smooth network further. The evidence lets a wide one of them overfit.
        samples = "chains" in own.get("posterior", ())
        own["model"]["activation"] = "tanh" if samples else "relu"
    if config["command"] == "compare":
        own |= _comparison(config, typed)
    own |= {"overrides": {key: cell(config, key) for key in typed}, "arguments": arguments}
    try:
        job = Job.model_validate(own)
    except ValidationError as error:
        raise UserError(_message(error.errors()[0], config)) from None
    require_consistent(job)
    return job


def _with_own_keys(group: str, given: Any) -> Config:
    """An option's keys and no other's: a sweep over options passes each the keys of all."""
    if not isinstance(given, dict) or "name" not in given:
        raise UserError(f"{group} needs an option: one of {', '.join(keys.options(group))}.")
    for key in given.keys() - {"name"}:
        keys.require_key(f"{group}.{key}")
    defaults = keys.option(group, str(given["name"]))
    return {key: given.get(key, default) for key, default in defaults.items()}


def _comparison(config: Config, typed: Sequence[str]) -> Config:
    """The methods to compare, and the penalties among them. A penalty named on its own joins in."""
    given, penalty = config["methods"], config["penalty"]
    methods = [str(name) for name in (given if isinstance(given, list) else [given])]
    if "penalty" in typed or penalty["name"] != "l2":
        methods = list(dict.fromkeys([*methods, penalty["name"]]))
    penalties, reference = keys.options("penalty"), str(config["reference"])
    known = (*penalties, *OTHER_METHODS)
    for key, name in [("reference", reference), *(("methods", name) for name in methods)]:
        if name not in known or (name == reference == "mix"):
            hint = suggestion(name, set(known) - {name}) or f" There are: {', '.join(known)}."
            raise UserError(f"{key}: {name} is not a single method.{hint}")
    names = [
        name
        for name in dict.fromkeys([*methods, reference])
        if name in penalties and name != "none"
    ]
    return {
        "methods": methods,
        "candidates": [_with_own_keys("penalty", penalty | {"name": name}) for name in names],
    }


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
