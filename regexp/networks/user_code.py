"""Finding the function or class that a `_target_` names."""

import importlib
import inspect
import pkgutil
import site
import sys
import sysconfig
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from functools import cache
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from regexp.errors import UserError

LIBRARIES = (
    *site.getsitepackages(),
    site.getusersitepackages(),
    sysconfig.get_path("stdlib"),
    str(Path(__file__).parents[1]),
)


class Import(NamedTuple):
    """The working folder, and a module's text, when it was first used."""

    folder: Path
    text: bytes


_imports: dict[ModuleType, Import] = {}


@cache
def locate(target: str) -> Callable[..., Any]:
    """`file.name`, where file.py is in the working folder or is importable."""
    if sys.path[0] != str(Path.cwd()):
        sys.path.insert(0, str(Path.cwd()))
    found = pkgutil.resolve_name(target)
    for module in _own_modules(found):
        _imports.setdefault(module, Import(Path.cwd(), _text(module)))
    return found


def forget_edited_code() -> None:
    """Make `locate` read the user's files again, if any has changed. Call it between runs."""
    locate.cache_clear()
    importlib.invalidate_caches()
    if not any(_is_stale(module, then) for module, then in _imports.items()):
        return
    for module in _imports:
        if module.__name__ != "__main__":
            sys.modules.pop(module.__name__, None)
            # Bytecode passes for fresh after an edit that keeps the file's size and its second.
            with suppress(OSError):
                Path(getattr(module, "__cached__", None) or "").unlink()
    _imports.clear()


def source(target: str) -> str:
    """The text of the user's files behind `target`, so that a resumed run can notice an edit."""
    texts = [_imports[module].text for module in _own_modules(locate(target))]
    return b"".join(texts).decode(errors="replace")


def _is_stale(module: ModuleType, then: Import) -> bool:
    path = Path(str(module.__file__))
    left_behind = then.folder != Path.cwd() and path.is_relative_to(then.folder)
    return left_behind or _text(module) != then.text


def _text(module: ModuleType) -> bytes:
    path = Path(str(module.__file__))
    return path.read_bytes() if path.is_file() else b""


def _own_modules(thing: object) -> list[ModuleType]:
    """The module that defines `thing`, and those that it imports, leaving out installed ones."""
    found: list[ModuleType] = []
    waiting = [thing]
    while waiting:
        module = inspect.getmodule(waiting.pop())
        if module and module not in found and _is_own(module):
            found.append(module)
            waiting += [v for v in vars(module).values() if callable(v) or inspect.ismodule(v)]
    return found


def _is_own(module: ModuleType) -> bool:
    path = Path(getattr(module, "__file__", None) or "")
    return path.is_file() and not any(path.is_relative_to(folder) for folder in LIBRARIES)


@contextmanager
def blamed(key: str, target: str | None) -> Iterator[None]:
    """Report whatever the user's code raises as a mistake in `key`."""
    try:
        yield
    except Exception as error:
        raise UserError(
            f"{key}={target} cannot be used: {type(error).__name__}: {error}"
        ) from error
