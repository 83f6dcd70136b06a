"""Bring a list onto the disk as plain files, within limits."""

import bz2
import gzip
import io
import lzma
import re
import tarfile
import time
import zlib
from collections.abc import Callable, Iterable
from functools import partial
from pathlib import Path, PurePosixPath
from tempfile import mkdtemp
from urllib.parse import urljoin

from poesia.core.download import MOST_REDIRECTS, streamed
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings

MAX_BYTES = 2**30  # downloaded, and again unpacked
MAX_MEMBERS = 10_000
MAX_SECONDS = 900
LIST_FILE = re.compile(r"(domains|urls)(\.\d+|\.gz|\.txt)?")
DECOMPRESSORS: dict[bytes, Callable[[Path], io.BufferedIOBase]] = {
    b"\x1f\x8b": gzip.GzipFile,
    b"\xfd7zXZ": lzma.LZMAFile,
    b"BZh91": bz2.BZ2File,
}


def download(url: str, settings: Settings, scratch: Path, is_guarded: bool = False) -> Path:
    if not re.match(r"https?://", url, re.IGNORECASE):
        raise PoesiaError("a subscription needs an address that starts with https:// or http://")
    for _ in range(MOST_REDIRECTS):  # the guard checks each step
        with streamed(url, settings, {}, is_configured=not is_guarded) as (reply, pieces):
            if reply.status == 200:
                return _save(pieces, scratch)
            if reply.status // 100 != 3 or "location" not in reply.headers:
                raise PoesiaError(f"it answers with status {reply.status}")
            url = urljoin(url, reply.headers["location"])
    raise PoesiaError("it redirects too often")


def unpack(path: Path, scratch: Path) -> Path:
    """A plain file or a folder."""
    if path.is_dir():
        return path
    file = decompress(path, scratch)
    if not tarfile.is_tarfile(file):
        return file
    folder = Path(mkdtemp(dir=scratch))
    try:
        with tarfile.open(file, "r:") as archive:
            archive.extractall(folder, _list_members(archive), filter="data")
    except tarfile.TarError as error:
        raise PoesiaError(f"the archive is damaged or cut off: {error}") from error
    return folder


def decompress(file: Path, scratch: Path) -> Path:
    with file.open("rb") as stream:
        start = stream.read(8)
    if start.startswith(b"PK\x03\x04"):
        raise PoesiaError("it is a ZIP archive or a spreadsheet: unpack it, or save it as plain text")
    for magic, opener in DECOMPRESSORS.items():
        if start.startswith(magic):
            try:
                with opener(file) as packed:
                    return _save(iter(partial(packed.read1, 2**20), b""), scratch)
            except (EOFError, gzip.BadGzipFile, lzma.LZMAError, zlib.error) as error:
                raise PoesiaError(f"the archive is damaged or cut off: {error}") from error
    return file


def _list_members(archive: tarfile.TarFile) -> list[tarfile.TarInfo]:
    """Links are left out: UT1's only give its folders a second name."""
    members, size = [], 0
    for count, member in enumerate(archive, start=1):
        size += member.size
        if count > MAX_MEMBERS or size > MAX_BYTES:
            raise PoesiaError(f"an archive may hold {MAX_MEMBERS:,} files and {MAX_BYTES >> 20:,} MB")
        name = PurePosixPath(member.name).name.lower()
        if member.isfile() and (name == "usage" or LIST_FILE.fullmatch(name)):
            members.append(member)
    return members


def _save(pieces: Iterable[bytes], scratch: Path) -> Path:
    file = Path(mkdtemp(dir=scratch)) / "list"
    deadline = time.monotonic() + MAX_SECONDS
    with file.open("wb") as saved:
        for piece in pieces:
            saved.write(piece)
            if saved.tell() > MAX_BYTES:
                raise PoesiaError(f"it is larger than {MAX_BYTES >> 20:,} MB")
            if time.monotonic() > deadline:
                raise PoesiaError(f"it took more than {MAX_SECONDS // 60} minutes to arrive")
    return file
