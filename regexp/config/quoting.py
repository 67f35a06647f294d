"""Paths and column names as the shell passed them, rewritten so that Hydra keeps them intact."""

import re

from hydra.core.override_parser.types import Quote, QuotedString

TEXT_KEYS = (
    *("out", "split.column", "hydra.run.dir", "hydra.sweep.dir"),
    *(
        f"dataset.{key}"
        for key in ("path", "test", "weights", "sheet", "delimiter", "decimal", "encoding")
    ),
)
LIST_KEYS = tuple(
    f"dataset.{key}" for key in ("target", "drop", "categorical", "numeric", "missing")
)
# The keys whose values are paths and names, which Hydra must not read as anything else.
USERS_TEXT = ("dataset", *TEXT_KEYS, *LIST_KEYS)
# An item runs to the next comma that is outside quotes around it, parentheses and brackets.
ITEM = re.compile(
    r"""(\s*"[^"]*"\s*(?=,|$)|\s*'[^']*'\s*(?=,|$)|(?:\([^()]*\)|\[[^\[\]]*\]|[^,])*)(?:,|$)""",
    re.DOTALL,
)
QUOTED = re.compile(r"""(['"])(?P<inner>.*)\1""", re.DOTALL)


def items(text: str) -> list[str]:
    """
    >>> items("a,f(x, y),[b,c],'d,e'")
    ['a', 'f(x, y)', '[b,c]', "'d,e'"]
    """
    return [item for item in ITEM.findall(text) if item]


def unquoted(text: str) -> str:
    """Users who know Hydra may have quoted a value for it already."""
    found = QUOTED.fullmatch(text.strip())
    return found["inner"] if found else text


def literal(text: str) -> str:
    """Quoted for Hydra's grammar, with `${` escaped for OmegaConf's."""
    text = re.sub(r"(\\*)\$\{", lambda found: found[1] * 2 + r"\${", text)
    return QuotedString(text, Quote.single).with_quotes()


def _one_value(key: str, text: str) -> str:
    if key in LIST_KEYS:
        is_list = text.startswith("[") and text.endswith("]")
        inner = text.removeprefix("[").removesuffix("]") if is_list else text
        return "[" + ",".join(literal(unquoted(item)) for item in items(inner)) + "]"
    return "null" if text in ("null", "") else literal(unquoted(text))


def protected(key: str, text: str, multirun: bool) -> str:
    """The value of one override. Under -m a comma means a sweep; otherwise a list, or itself."""
    if key not in TEXT_KEYS + LIST_KEYS or (key.startswith("hydra.") and "${" in text):
        return text
    sweeps = multirun and key != "out" and not key.startswith("hydra.")
    return ",".join(_one_value(key, value) for value in (sweeps and items(text)) or [text])
