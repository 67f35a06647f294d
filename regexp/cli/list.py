"""`regexp list`: one line for each stored run. It never imports torch."""

from collections.abc import Sequence
from datetime import datetime
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

from regexp.cli.parsing import Parser
from regexp.errors import UserError
from regexp.results import places
from regexp.results.damage import damaged_files
from regexp.results.manifest import FORMAT, SPARE, Manifest, read_manifest
from regexp.shell import command_text

if TYPE_CHECKING:
    import pandas as pd

DATA_SETS_NAMED = 2


class Line(NamedTuple):
    when: str
    status: str
    data: str
    best: str
    folder: str
    command: str


def main(arguments: Sequence[str]) -> int:
    parser = Parser(prog="regexp list", description="List stored runs, the newest last.")
    parser.add_argument(
        "folder",
        nargs="?",
        type=lambda text: Path(text).expanduser(),
        metavar="FOLDER",
        help="searched at any depth; by default, the runs that were started from here",
    )
    folder = parser.parse_args(list(arguments)).folder
    if folder and not folder.is_dir():
        raise UserError(f"{folder} is not a folder.")
    paths = places.runs_under(folder) if folder else places.runs_from_here()
    found = {p: m for p in paths if (m := read_manifest(p) or read_manifest(p, SPARE))}
    if not found:
        print(f"There is no run under {folder or places.OUTPUTS}.")
        return 0
    in_order = sorted(found, key=lambda path: (_started(found[path]), path))
    _print([_line(path, found[path]) for path in in_order])
    return 0


def _print(lines: Sequence[Line]) -> None:
    """Nothing is cut or wrapped, so that the lines can be searched and the commands pasted."""
    from rich.cells import cell_len, set_cell_size

    from regexp.wording import plain

    rows = [[plain(cell) for cell in line] for line in (Line._fields, *lines)]
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        print("  ".join(map(set_cell_size, row, widths, strict=True)).rstrip())


def _started(manifest: Manifest) -> datetime:
    return datetime.fromisoformat(manifest["started"]).astimezone()


def _line(path: Path, manifest: Manifest) -> Line:
    from regexp.results.stored import StoredRun
    from regexp.views.terminal import near

    names = list(dict.fromkeys(job["data"]["name"] for job in manifest["jobs"]))
    data = ", ".join(names) if len(names) <= DATA_SETS_NAMED else f"{len(names)} data sets"
    status = "damaged" if damaged_files(path, manifest) else manifest["status"]
    try:
        results = StoredRun(path).results
        best = _best(results) if len(names) == 1 else ""  # Others are not on one scale.
    except UserError:
        status, best = "damaged" if manifest["format"] <= FORMAT else "newer format", ""
    when = f"{_started(manifest):%Y-%m-%d %H:%M}"
    return Line(when, status, data, best, near(path), _command(manifest))


def _best(results: pd.DataFrame) -> str:
    """The lowest cv_loss, or where no folds were used, the lowest holdout_loss."""
    from regexp.wording import number

    sound = results[results["status"] == "ok"]
    for column in ("cv_loss", "holdout_loss"):
        if sound[column].notna().any():
            return f"{column} {number(float(sound[column].min()))}"
    return ""


def _command(manifest: Manifest) -> str:
    """The first release did not keep the command, only the keys that it set."""
    if "command_line" in manifest:
        return manifest["command_line"]
    values: dict[str, list[str]] = {}
    for job in manifest["jobs"]:
        overrides = job["overrides"] | {
            "dataset": job["config"]["dataset"]["path"] or job["data"]["name"]
        }
        for key, value in overrides.items():
            if value is not None:
                values.setdefault(key, []).append(str(value))
    words = [f"{key}={','.join(dict.fromkeys(each))}" for key, each in values.items()]
    sweeps = ["-m"] if len(manifest["jobs"]) > 1 else []
    return command_text(["regexp", manifest["command"], *sweeps, *words])
