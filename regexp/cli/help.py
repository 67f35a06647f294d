"""`regexp COMMAND --help`: each key, with its value and its meaning."""

import textwrap
from collections.abc import Iterator

from regexp.cli.meanings import MEANINGS
from regexp.config.composition import Request
from regexp.config.from_python import text_of
from regexp.config.hydra_internals import Config
from regexp.settings import keys
from regexp.studies.shared.rules import foreign_keys, rules_of

WIDTH, KEY_WIDTH = 100, 30
FOOTER = """\
A list is written key=[a,b]. With -m, key=a,b makes one job for each value.
--cfg job prints the whole configuration, and --hydra-help lists Hydra's other flags."""


def help_text(request: Request) -> str:
    command, config = request.command, request.config(request.first)
    rules = rules_of(command)
    left_out = {*foreign_keys(command), *rules.ignored_keys}
    lines = [rules.purpose, "", f"Usage: regexp {command} [-m] [key=value ...]", ""]
    for key, meaning in MEANINGS.items():
        if key not in keys.fields() or key.partition(".")[0] in left_out:
            continue
        if key == "cv.select" and not rules.chooses:
            continue
        if key in request.grammar.groups:
            options = request.grammar.options(key)
            lines += ["", *_wrapped(f"{key}: {', '.join(options)}", "    ")]
        lines += _entry(key, meaning, config)
    return "\n".join([*lines, "", FOOTER])


def _entry(key: str, meaning: str, config: Config) -> Iterator[str]:
    group, _, leaf = key.partition(".")
    value = config.get(group)
    if group in keys.GROUPS and not leaf:
        value = config[group]["name"]
    elif group in keys.GROUPS and leaf not in config[group]:
        owners = [name for name in keys.options(group) if leaf in keys.option(group, name)]
        first, *others = (keys.option(group, name)[leaf] for name in owners)
        value = first if all(other == first for other in others) else None
        meaning += f" ({group}={'|'.join(owners)})"
    elif leaf:
        value = config[group][leaf]
    setting = f"  {key}" if value is None else f"  {key}={text_of(key, value)}"
    if len(setting) >= KEY_WIDTH:
        yield from _wrapped(setting, "    ")
        setting = ""
    yield from _wrapped(setting.ljust(KEY_WIDTH) + meaning, " " * KEY_WIDTH)


def _wrapped(text: str, indent: str) -> list[str]:
    return textwrap.wrap(text, WIDTH, subsequent_indent=indent, break_on_hyphens=False)
