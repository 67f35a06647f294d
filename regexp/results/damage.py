"""Noticing that a run's files are no longer what it wrote."""

import hashlib
import shlex
from pathlib import Path

from regexp.errors import UserError
from regexp.results.manifest import MANIFEST, Manifest, made_by_this_version, read_manifest
from regexp.shell import command_text

MISSING, CHANGED = "is missing", "was changed after the run wrote it"


def checksum(name: str, content: bytes) -> str:
    """Text keeps its checksum when version control converts its line ends."""
    if not name.endswith(".safetensors"):
        content = content.replace(b"\r\n", b"\n")
    return hashlib.sha256(content).hexdigest()[:32]


def is_intact(manifest: Manifest, name: str, content: bytes) -> bool:
    """A file that has no checksum, as in runs of the first release, is taken on trust."""
    if name not in manifest.get("checksums", {}):
        return True
    accepted = manifest["checksums"][name], manifest.get("incoming", {}).get(name)
    return checksum(name, content) in accepted


def damaged_files(folder: Path, manifest: Manifest) -> list[str]:
    names = [
        name
        for name in manifest.get("checksums", {})
        if not (
            (folder / name).is_file() and is_intact(manifest, name, (folder / name).read_bytes())
        )
    ]
    return names if read_manifest(folder) else [MANIFEST, *names]


def damage_error(folder: Path, manifest: Manifest, name: str, how: str) -> UserError:
    if not made_by_this_version(manifest):
        advice = "Another version of regexp made it, so run its command again with a new out."
    elif (line := manifest["command_line"]).startswith("regexp "):
        words = [word for word in shlex.split(line) if not word.startswith("out=")]
        advice = f"Its command repairs it: {command_text([*words, f'out={folder}'])}"
    else:
        advice = f"The call that made it repairs it, with out={folder}."
    return UserError(f"The run {folder.name} is damaged: {name} {how}. {advice}")
