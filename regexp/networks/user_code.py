"""Finding the function or class that a `_target_` names."""

import inspect
import pkgutil
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from regexp.errors import UserError


def locate(target: str) -> Callable[..., Any]:
    """`file.name`, where file.py is in the working folder or is importable."""
    if str(Path.cwd()) not in sys.path:
        sys.path.insert(0, str(Path.cwd()))
    return pkgutil.resolve_name(target)


def source(target: str) -> str:
    """The text of the module that defines `target`, so that a resumed run can notice an edit."""
    path = getattr(inspect.getmodule(locate(target)), "__file__", None)
    return Path(path).read_text(errors="replace") if path else ""


@contextmanager
def blamed(key: str, target: str | None) -> Iterator[None]:
    """Report whatever the user's code raises as a mistake in `key`."""
    try:
        yield
    except Exception as error:
        raise UserError(
            f"{key}={target} cannot be used: {type(error).__name__}: {error}"
        ) from error
