"""The backup's file: a ZIP of `poesia-backup.json`, `tables/NAME.jsonl` and `files/PATH`.

Every release must go on reading every earlier format.
"""

import contextlib
import json
import os
import re
import shutil
import tempfile
import time
import zlib
from collections.abc import Collection, Iterator
from importlib.metadata import version
from pathlib import Path
from zipfile import ZIP_DEFLATED, BadZipFile, ZipFile

from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.store.backup.tables import dump, is_known, last_ids, own_tables, schema_revision
from poesia.store.database import FILE_NAME, Database

FORMAT = 1
DATED_NAME = "poesia-%Y-%m-%d-%H%M%S.zip"
MANIFEST = "poesia-backup.json"
# Of the data folder. Each is replaced whole when it changes, so a copy is never half of two.
SAVED = ("ca/*", "lists/index*", "*.toml")
SAVED_FILE = re.compile(r"files/(ca/[^/]*[^/.][^/]*|lists/index[^/]*|[^/]*\.toml)")
DAMAGE = (BadZipFile, zlib.error, EOFError, LookupError, ValueError, TypeError, RuntimeError, OSError)


def write_backup(settings: Settings, target: Path, emptied: Collection[str] = ()) -> None:
    """The file appears whole or not at all, and only its owner can read it. `emptied` tables are saved
    without their rows."""
    if not settings.database_url and not (settings.data_dir / FILE_NAME).exists():
        raise PoesiaError(f"{settings.data_dir} holds no database: name the gateway's folder with --data-dir")
    with tempfile.NamedTemporaryFile(dir=target.parent, prefix=".poesia-", delete_on_close=False) as draft:
        with ZipFile(draft, "w", ZIP_DEFLATED, strict_timestamps=False) as archive:
            about = {"format": FORMAT, "release": version("poesia"), "made": time.time()}
            about |= _write_tables(settings, archive, emptied)
            for file in sorted(file for pattern in SAVED for file in settings.data_dir.glob(pattern)):
                if file.is_file():
                    archive.write(file, f"files/{file.relative_to(settings.data_dir)}")
            archive.writestr(MANIFEST, json.dumps(about | {"members": archive.namelist()}, indent=1))
        draft.flush()
        os.fsync(draft.fileno())
        Path(draft.name).replace(target)


def _write_tables(settings: Settings, archive: ZipFile, emptied: Collection[str]) -> dict[str, object]:
    with contextlib.closing(Database(settings)) as database, database.read() as connection:
        if not (revision := schema_revision(connection)):
            raise PoesiaError("The database is empty: there is nothing to back up")
        if not is_known(revision):
            raise PoesiaError("The database was written by a later release: upgrade POESIA")
        for table in (tables := own_tables(connection, revision)):
            with archive.open(f"tables/{table.name}.jsonl", "w", force_zip64=True) as member:
                member.writelines(() if table.name in emptied else dump(connection, table))
        return {"schema": revision, "last_ids": last_ids(connection, tables), "emptied": list(emptied)}


class Backup:
    """An archive that has been read through once, and found whole and of a kind that this release knows."""

    def __init__(self, archive: ZipFile) -> None:
        self._archive = archive
        if MANIFEST not in archive.namelist():
            raise BadZipFile(f"it has no {MANIFEST}")
        about = json.loads(archive.read(MANIFEST))
        if about["format"] > FORMAT or not is_known(about["schema"]):
            raise PoesiaError(f"This backup was made by a later release, {about['release']}: upgrade POESIA")
        self.revision: str = about["schema"]
        self.last_ids: dict[str, int] = dict(about["last_ids"])
        self.is_partial = bool(about.get("emptied"))
        self.made = time.localtime(about["made"])
        if sorted(archive.namelist()) != sorted([*about["members"], MANIFEST]):
            raise BadZipFile("its contents are not those that it lists")
        if member := archive.testzip():
            raise BadZipFile(f"{member!r} fails its checksum")
        self._files = [name for name in about["members"] if not name.startswith("tables/")]
        if stray := next((name for name in self._files if not SAVED_FILE.fullmatch(name)), None):
            raise BadZipFile(f"{stray!r} does not belong in it")

    def lines_of(self, table: str) -> Iterator[bytes]:
        with self._archive.open(f"tables/{table}.jsonl") as member:
            yield from member

    def unpack_files(self, folder: Path) -> None:
        for name in self._files:
            file = folder / name.removeprefix("files/")
            file.parent.mkdir(mode=0o700, exist_ok=True)
            file.touch(mode=0o600)
            with self._archive.open(name) as member, file.open("wb") as copy:
                shutil.copyfileobj(member, copy)
                copy.flush()
                os.fsync(copy.fileno())


@contextlib.contextmanager
def open_backup(file: Path) -> Iterator[Backup]:
    with file.open("rb") as stream:
        try:
            backup = Backup(ZipFile(stream))
        except DAMAGE as error:
            raise PoesiaError(f"{file} is damaged, or is not a POESIA backup: {error}") from error
        yield backup
