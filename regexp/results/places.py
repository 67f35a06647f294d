"""Where runs are put, and finding them again."""

import os
from contextlib import suppress
from datetime import datetime
from itertools import count
from pathlib import Path

from regexp.errors import UserError
from regexp.results import atomic
from regexp.results.manifest import MANIFEST, SPARE

OUTPUTS = Path("outputs")
LATEST = OUTPUTS / ".latest"
# One line for each run that was started from this working folder, and put elsewhere by `out`.
ELSEWHERE = OUTPUTS / ".elsewhere"


def holds_a_run(folder: Path) -> bool:
    return (folder / MANIFEST).is_file() or (folder / SPARE).is_file()


def new_folder(command: str) -> Path:
    name = f"{datetime.now():%Y-%m-%d_%H-%M-%S}_{command}"
    OUTPUTS.mkdir(exist_ok=True)
    for attempt in count(1):
        with suppress(FileExistsError):
            (path := OUTPUTS / (name if attempt == 1 else f"{name}_{attempt}")).mkdir()
            break
    return path


def report_folder(out: str | None) -> Path:
    """Where a report on several runs goes: a new folder, or `out` if that holds nothing else."""
    if not out:
        return new_folder("report")
    path = Path(out).expanduser()
    if path.is_file() or any(
        entry.name not in ("report.html", "figures") for entry in path.glob("*")
    ):
        raise UserError(f"--report {out} holds other files. Choose a new or empty folder.")
    return path


def remember(run: Path) -> None:
    """Make it the latest run, and one that `regexp list` finds."""
    run = run.absolute()
    with suppress(OSError):  # A run elsewhere does not need a working folder it can write to.
        atomic.write(LATEST, str(run))
        if not run.is_relative_to(OUTPUTS.absolute()) and run not in _elsewhere():
            with ELSEWHERE.open("a", encoding="utf-8", errors="replace") as lines:
                print(run, file=lines)


def _elsewhere() -> list[Path]:
    return list(map(Path, ELSEWHERE.read_text("utf-8").splitlines())) if ELSEWHERE.exists() else []


def latest() -> Path:
    if LATEST.is_file() and holds_a_run(named := Path(LATEST.read_text("utf-8"))):
        return named
    if manifests := list(OUTPUTS.glob(f"*/{MANIFEST}")):
        return max(manifests, key=lambda path: path.stat().st_mtime).parent
    raise UserError("There is no run under outputs/ yet. Try regexp train, or name a run's folder.")


def runs_under(folder: Path) -> list[Path]:
    """At any depth. The jobs that a launcher keeps inside a run are part of that run."""
    found = []
    for parent, inner, _ in os.walk(folder):
        if holds_a_run(Path(parent)):
            found.append(Path(parent))
            inner.clear()
    return found


def runs_from_here() -> list[Path]:
    """Those under outputs/, those directly in the working folder, and those started from it."""
    beside = [path.parent for path in Path().glob(f"*/{MANIFEST}")]
    paths = [*runs_under(OUTPUTS), *beside, *filter(holds_a_run, _elsewhere())]
    return list(dict.fromkeys(path.resolve() for path in paths))
