"""Claiming a folder: a new one, or one whose run is to be resumed, extended or repaired."""

from collections import defaultdict
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from filelock import Timeout

from regexp.errors import UserError
from regexp.results import atomic
from regexp.results.damage import damaged_files
from regexp.results.folder import WORK, RunFolder, lock_of
from regexp.results.manifest import (
    SPARE,
    JobRecord,
    Manifest,
    made_by_this_version,
    read_manifest,
)
from regexp.results.places import OUTPUTS, new_folder
from regexp.results.stored import model_files


class Claim(NamedTuple):
    """The manifest to go on with, the number that each wanted job has in it, and the damage."""

    manifest: Manifest
    numbers: list[int]
    damaged: list[str]


def claim(out: Path | None, wanted: Manifest) -> RunFolder:
    """A new folder, or `out` if it is empty or holds some of the wanted jobs and no others."""
    try:
        path = out.expanduser() if out else new_folder(wanted["command"])
        found, lock = _examine(path, wanted), lock_of(path)
        if found.manifest["status"] != "complete":
            lock.acquire()
            found = _examine(path, wanted)
    except Timeout:
        raise UserError(
            f"out={out} is in use by a run that is still going. Wait, or choose another out."
        ) from None
    except OSError as error:
        raise UserError(
            f"out={out or OUTPUTS} cannot be written: {error.strerror}. Choose another out."
        ) from error
    return RunFolder(path, lock, *found)


def _examine(path: Path, wanted: Manifest) -> Claim:
    if (earlier := read_manifest(path) or read_manifest(path, SPARE)) is None:
        entries = path.iterdir() if path.exists() else ()
        if any(entry.name != WORK and entry.suffix != atomic.PARTIAL for entry in entries):
            raise UserError(
                f"out={path} holds files that are not a run's. Choose a new or empty folder."
            )
        return Claim(wanted, [job["job"] for job in wanted["jobs"]], [])
    numbers, damaged = _numbers(earlier, wanted), damaged_files(path, earlier)
    more_trials = earlier.get("search") != wanted.get("search")
    adds = more_trials or len(wanted["jobs"]) > len(earlier["jobs"])
    if numbers is not None and earlier["status"] == "complete" and not (adds or damaged):
        return Claim(earlier, numbers, [])
    if not made_by_this_version(earlier):
        raise UserError(
            f"out={path} was made by another version of regexp, whose results must not be mixed "
            "with this one's. Choose another out. regexp show still opens it."
        )
    if numbers is None:
        raise UserError(
            f"out={path} holds a different run: it has jobs whose settings, data or code are not "
            "these. Choose another out, or resume or extend that run's command: "
            + earlier["command_line"]
        )
    return Claim(_continued(earlier, wanted, numbers, damaged), numbers, damaged)


def _numbers(earlier: Manifest, wanted: Manifest) -> list[int] | None:
    """An earlier job keeps its number, and new ones follow. None if one of those is not wanted."""
    if "search" in earlier and "search" in wanted:
        old, new = earlier["search"], wanted["search"]
        grows = old["identity"] == new["identity"] and old["n_trials"] <= new["n_trials"]
        return [] if grows else None
    if "search" in earlier or "search" in wanted:
        return None
    jobs, places = wanted["jobs"], defaultdict(list)
    for at, job in enumerate(jobs):
        places[job["identity"]].append(at)
    numbers = {}
    for job in earlier["jobs"]:
        if not (twins := places[job["identity"]]):
            return None
        # Jobs that differ only in a key which they ignore have one identity.
        at = max(twins, key=lambda at: _n_shared_values(job, jobs[at]))
        twins.remove(at)
        numbers[at] = job["job"]
    new_places = [at for at in range(len(jobs)) if at not in numbers]
    numbers |= {at: number for number, at in enumerate(new_places, len(earlier["jobs"]))}
    return [numbers[at] for at in range(len(jobs))]


def _n_shared_values(first: JobRecord, second: JobRecord) -> int:
    theirs = second["overrides"]
    return len([key for key, value in first["overrides"].items() if theirs.get(key) == value])


def _continued(
    earlier: Manifest, wanted: Manifest, numbers: Sequence[int], damaged: Sequence[str]
) -> Manifest:
    jobs = {job["job"]: job for job in earlier["jobs"]}
    for number, job in zip(numbers, wanted["jobs"], strict=True):
        jobs[number] = jobs.get(number, job) | {"job": number, "overrides": job["overrides"]}
    # Every job has rows in a table, so a damaged table costs them all.
    table_lost = any(name.endswith(".csv") for name in damaged)
    for number in jobs:
        if table_lost or any(name in damaged for name in model_files(number)):
            jobs[number] |= {"status": "waiting", "settled": False}
    return wanted | {
        "command": earlier["command"],
        "started": earlier["started"],
        "seconds": earlier["seconds"],
        "checksums": {n: value for n, value in earlier["checksums"].items() if n not in damaged},
        "incoming": earlier.get("incoming", {}),
        "jobs": list(jobs.values()),
    }
