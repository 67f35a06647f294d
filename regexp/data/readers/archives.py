"""A compressed file, or a zip that holds one table, as the plain file inside."""

import bz2
import gzip
import lzma
import re
import zipfile
from collections.abc import Callable
from dataclasses import replace
from io import BufferedIOBase
from pathlib import Path
from typing import IO

from regexp.data.readers.names import listing
from regexp.data.readers.reading import Reading
from regexp.errors import UserError

MOST_BYTES = 8 * 10**9
CODECS: dict[bytes, Callable[[Path], BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    rb"BZh\d1AY&SY": bz2.BZ2File,
    b"\xfd7zXZ\0": lzma.LZMAFile,
}
PACKAGING = re.compile(r"(?i)__MACOSX/.*|(.*/)?(\..*|read.?me.*|licen[cs]e.*|.*\.(names|md|pdf))?")
WORKBOOK_PARTS = {"[Content_Types].xml", "mimetype"}


def unpack(path: Path, head: bytes, reading: Reading, folder: Path) -> tuple[Path, Reading]:
    """The plain file, written into `folder` if need be, and the keys that are left for it."""
    for signature, codec in CODECS.items():
        if re.match(signature, head):
            with codec(path) as stream:
                return _copy(stream, folder / path.name), reading
    if not _is_archive(path, head):
        return path, reading
    with zipfile.ZipFile(path) as archive:
        if reading.sheet in archive.namelist():
            name, reading = str(reading.sheet), replace(reading, sheet=None)
        else:
            name = _only_table(archive.namelist(), path.name)
        try:
            with archive.open(name) as stream:
                return _copy(stream, folder / Path(name).name[-100:]), reading
        except RuntimeError as error:  # a password, or a codec that Python lacks
            raise UserError(f"{path.name} cannot be opened: {error}. Unpack it.") from error


def _is_archive(path: Path, head: bytes) -> bool:
    """Whether it is a zip of files. A workbook is a zip too."""
    if not head.startswith(b"PK") or not zipfile.is_zipfile(path):
        return False
    with zipfile.ZipFile(path) as archive:
        return WORKBOOK_PARTS.isdisjoint(archive.namelist())


def _only_table(names: list[str], source: str) -> str:
    tables = [name for name in names if not PACKAGING.fullmatch(name)]
    if len(tables) != 1:
        holds = f"{len(tables)} files: {listing(tables, 12)}" if tables else "no table"
        raise UserError(f"{source} holds {holds}. Unpack it, or name one in dataset.sheet.")
    return tables[0]


def _copy(stream: IO[bytes] | BufferedIOBase, target: Path) -> Path:
    with target.open("wb") as file:
        while block := stream.read(1 << 22):
            if file.tell() + len(block) > MOST_BYTES:
                raise UserError(
                    f"{target.name} unpacks to over {MOST_BYTES / 1e9:g} GB, the limit."
                )
            file.write(block)
    return target
