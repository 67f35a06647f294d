"""run.json: what a run was asked to do, how far it got, and what its files should hold."""

import hashlib
import json
import platform
from collections.abc import Sequence
from contextlib import suppress
from datetime import datetime
from functools import cache
from importlib import metadata
from pathlib import Path
from typing import Any, NotRequired, TypedDict, cast

# Format 2 adds arrays to the models, which a reader of format 1 would ignore.
FORMAT = 2
MANIFEST = "run.json"
# A copy from when the run last ended, by which its command can repair run.json.
SPARE = ".run.json"
LIBRARIES = ("regexp-nn", "torch", "numpy", "pandas", "hydra-core")
# A job with one of these is done. A failure may pass, so a failed job is tried again.
DONE = ("ok", "diverged")


class DataRecord(TypedDict):
    """`shared_holdouts`: whether another holdout.seed draws again from the same rows."""

    name: str
    checksum: str
    task: str
    targets: Sequence[str]
    classes: Sequence[str]
    n_rows: int
    n_dropped: int
    n_duplicates: int
    notes: Sequence[str]
    shared_holdouts: bool
    first_inputs: Sequence[str]


class JobRecord(TypedDict, total=False):
    """`identity` is a checksum of all that the results depend on, and `folds` one of the folds.

    A job is `settled` once every job that shared stacks with it has ended. Until then a resumed run
    replays it from the checkpoints, so that the others get the stacks they would have had.
    """

    job: int
    status: str
    identity: str
    config: dict[str, Any]
    overrides: dict[str, Any]
    data: DataRecord
    chosen: str | None
    cv_loss: float | None
    folds: str
    notes: list[str]
    device: str
    workers: int
    seconds: float
    settled: bool


class Search(TypedDict):
    """A sweeper's search, whose jobs are not known beforehand."""

    identity: str
    n_trials: int


class Manifest(TypedDict):
    """`status` is unfinished, failed or complete. The first release wrote only the required keys.

    `checksums` are by file name. `incoming` are those of files about to be replaced.
    """

    format: int
    command: str
    status: str
    started: str
    seconds: float
    versions: dict[str, str]
    jobs: list[JobRecord]
    command_line: NotRequired[str]
    search: NotRequired[Search]
    error: NotRequired[str]
    checksums: NotRequired[dict[str, str]]
    incoming: NotRequired[dict[str, str]]


def new_manifest(command: str, command_line: str, jobs: Sequence[JobRecord]) -> Manifest:
    return Manifest(
        format=FORMAT,
        command=command,
        command_line=command_line,
        status="unfinished",
        started=datetime.now().astimezone().isoformat(timespec="seconds"),
        seconds=0,
        versions=versions(),
        checksums={},
        jobs=list(jobs),
    )


def parse_manifest(content: bytes) -> Manifest | None:
    try:
        manifest = json.loads(content)
    except ValueError:
        return None
    is_ours = isinstance(manifest, dict) and {"format", "jobs", "status"} <= set(manifest)
    return cast(Manifest, manifest) if is_ours else None


def read_manifest(folder: Path, name: str = MANIFEST) -> Manifest | None:
    """None unless the folder holds a run."""
    try:
        return parse_manifest((folder / name).read_bytes())
    except OSError:
        return None


@cache
def versions() -> dict[str, str]:
    """`regexp-source` tells apart two checkouts that carry the same release number."""
    files = sorted(Path(__file__).parent.parent.rglob("*.py"), key=Path.as_posix)
    source = hashlib.sha256("".join(path.read_text("utf-8") for path in files).encode())
    found = {"python": platform.python_version(), "regexp-source": source.hexdigest()[:16]}
    for name in LIBRARIES:
        with suppress(metadata.PackageNotFoundError):
            found[name] = metadata.version(name)
    return found


def made_by_this_version(manifest: Manifest) -> bool:
    theirs = manifest.get("versions", {})
    return all(theirs.get(name) == versions().get(name) for name in ("regexp-nn", "regexp-source"))
