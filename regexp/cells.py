"""A key's value in a resolved configuration, as one cell of a table."""

from typing import Any


def cell(config: Any, key: str) -> Any:
    """
    >>> cell({"model": {"name": "mlp", "hidden": [8, 4]}}, "model.hidden"), cell({}, "a.b")
    ('[8,4]', None)
    """
    for part in key.split("."):
        config = config.get(part) if isinstance(config, dict) else None
    if isinstance(config, dict):
        return config.get("name", str(config))
    if not isinstance(config, list):
        return config
    one_name = len(config) == 1 and isinstance(config[0], str)
    return config[0] if one_name else f"[{','.join(map(str, config))}]"
