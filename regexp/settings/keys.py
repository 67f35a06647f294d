"""Which keys exist, and which of them each option has."""

from functools import cache
from pathlib import Path
from typing import Any, get_args

import yaml
from pydantic import BaseModel
from pydantic.fields import FieldInfo

from regexp.errors import UserError, suggestion
from regexp.settings.job import Job

PACKAGE = Path(__file__).parent.parent
# A wheel holds the configs inside the package, and a checkout beside it.
CONFIGS = next(path for path in (PACKAGE / "configs", PACKAGE.parent / "configs") if path.is_dir())
GROUPS = (
    "dataset",
    "model",
    "penalty",
    "schedule",
    "stopping",
    "optimizer",
    "split",
    "resample",
    "posterior",
)
DERIVED = ("overrides", "arguments", "candidates")


@cache
def fields(model: type[BaseModel] = Job, prefix: str = "") -> dict[str, FieldInfo]:
    """Every key, as typed."""
    found = {}
    for name, field in model.model_fields.items():
        key = prefix + (field.alias or name)
        if key in DERIVED:
            continue
        found[key] = field
        for kind in (field.annotation, *get_args(field.annotation)):
            if isinstance(kind, type) and issubclass(kind, BaseModel):
                found |= fields(kind, key + ".")
    return found


def require_key(key: str) -> None:
    group, _, leaf = key.partition(".")
    if leaf == "name" and group in GROUPS:
        raise UserError(f"{key} is set by choosing an option. Write {group}=OPTION.")
    if key not in fields() and not key.startswith(("model.args.", "penalty.args.")):
        same_leaf = [
            known for known in fields() if known.rpartition(".")[2] == key.rpartition(".")[2]
        ]
        hint = (
            f' Did you mean "{same_leaf[0]}"?' if len(same_leaf) == 1 else suggestion(key, fields())
        )
        raise UserError(f"{key} is not a key.{hint or ' --help lists them.'}")


def require_option(group: str, name: str, known: list[str]) -> None:
    if name not in known:
        hint = suggestion(name, known)
        raise UserError(f"{group}={name} must be one of {', '.join(known)}.{hint}")


@cache
def options(group: str) -> list[str]:
    return sorted(path.stem for path in (CONFIGS / group).glob("*.yaml"))


@cache
def option(group: str, name: str) -> dict[str, Any]:
    """The keys of a shipped option, with their defaults."""
    require_option(group, name, options(group))
    shared = _read(CONFIGS / "base.yaml").get(group, {})
    return shared | _read(CONFIGS / group / f"{name}.yaml")


def with_own_keys(group: str, given: Any) -> dict[str, Any]:
    """An option's keys and no other's: a sweep over options passes each the keys of all."""
    if not isinstance(given, dict) or "name" not in given:
        raise UserError(f"{group} needs an option: one of {', '.join(options(group))}.")
    for key in given.keys() - {"name"}:
        require_key(f"{group}.{key}")
    defaults = option(group, str(given["name"]))
    return {key: given.get(key, default) for key, default in defaults.items()}


@cache
def _read(path: Path) -> dict[str, Any]:
    return yaml.load(path.read_bytes(), getattr(yaml, "CSafeLoader", yaml.SafeLoader))
