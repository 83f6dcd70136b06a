"""Import, refresh and remove lists. Whatever goes wrong, the last good list stays."""

import time
from collections.abc import Collection
from dataclasses import replace
from pathlib import Path
from typing import Any

import numpy as np

from poesia.core.errors import PoesiaError
from poesia.core.scratch import scratch_folder
from poesia.core.settings import Settings
from poesia.filters.lists.fetching import LIST_FILE, download, unpack
from poesia.filters.lists.index import SOME_PAGES, Index
from poesia.filters.lists.parsing import ParsedList, is_white
from poesia.filters.lists.source import Source
from poesia.filters.lists.store import ListStore

UT1 = "https://dsi.ut-capitole.fr/blacklists/download/blacklists.tar.gz"
LARGE = 1000  # entries from which one category's collapse is suspect, whatever the total


def update(
    settings: Settings,
    source: Source,
    wanted: Collection[str],
    force: bool = False,
    uploaded: bytes | None = None,
) -> ParsedList:
    """Read the source into the store. `wanted` are the categories to take from a set of folders.
    `uploaded` stands for the source's file. A list that was locked stays so until it is removed."""
    store = ListStore(settings.data_dir)
    source = replace(source, locked=source.locked or source.name in store.current().locked)
    try:
        parsed = _read(source, {*wanted, *source.include}, settings, store.folder, uploaded)
        keys = {category: _distinct(np.array(found)) for category, found in parsed.keys.items() if found}
        if not keys:
            raise PoesiaError(_why_empty(parsed))
        entries = {category: int((part & SOME_PAGES == 0).sum()) for category, part in keys.items()}
        fresh = replace(source, entries=entries, updated=time.time(), error="")

        def put(index: Index) -> Index:
            old = index.sources.get(source.name)
            if source.updated and (old is None or old.origin != source.origin):
                return index  # removed or replaced while we were downloading
            if old and not force:
                _check_replacement(old, fresh)
            return index.with_source(replace(fresh, locked=fresh.locked or source.name in index.locked), keys)

        store.change(put)
    except (PoesiaError, OSError) as error:
        old = store.current().sources.get(source.name)
        if old and old.origin == source.origin:
            _amend(store, source.name, error=str(error))
        kept = " The last good list stays in use." if old else ""
        raise PoesiaError(f"{source.name}: {error}.{kept}") from error
    return parsed


def remove(store: ListStore, name: str) -> None:
    if name not in (names := store.current().sources):
        raise PoesiaError(f"no list is named {name!r}. The lists are: {', '.join(names) or 'none'}")
    store.change(lambda index: index.without(name))


def lock(store: ListStore, name: str) -> None:
    _amend(store, name, locked=True)


def _read(
    source: Source, wanted: Collection[str], settings: Settings, folder: Path, uploaded: bytes | None
) -> ParsedList:
    parsed = ParsedList(is_secret=source.locked)
    # Not the system's temporary folder, which is often in memory.
    folder.mkdir(parents=True, exist_ok=True)
    with scratch_folder(folder, "scratch-") as scratch:
        if uploaded is not None:
            (packed := scratch / "list").write_bytes(uploaded)
        elif source.every_hours:
            packed = download(source.origin, settings, scratch, source.guarded)
        else:
            packed = Path(source.origin)
        path = unpack(packed, scratch)
        if path.is_dir():
            parsed.add_folders(path, source.category, wanted, scratch)
        elif LIST_FILE.fullmatch(packed.name) and is_white(packed.parent):
            parsed.white.append(packed.parent.name)
        elif source.category:
            parsed.add_file(path, source.category)
        else:
            raise PoesiaError(
                "it is a single list, so it needs a category (in the shell, --category gambling)"
            )
    return parsed


def _distinct(keys: np.ndarray) -> np.ndarray:
    """np.unique builds a hash table, which takes several times the memory."""
    keys.sort()
    return keys[np.append(True, keys[1:] != keys[:-1])]


def _why_empty(parsed: ParsedList) -> str:
    if parsed.junk:
        return f"no line is an address; see {parsed.junk[0]}"
    if parsed.unwanted:
        return f"no preset blocks {', '.join(parsed.unwanted)}: name those that you want with --include"
    return "it is a white list, and those never block" if parsed.white else "it is empty"


def _check_replacement(old: Source, new: Source) -> None:
    """Plain text gives no other sign of having been cut off."""
    if (old.origin, old.category) != (new.origin, new.category):
        raise PoesiaError("another list has this name: choose one with --name, or replace it with --force")
    dropped = set(old.include) - set(new.include)
    before = {category: count for category, count in old.entries.items() if category not in dropped}
    counts = [(name, count, new.entries.get(name, 0)) for name, count in before.items() if count >= LARGE]
    for name, was, now in [("the list", sum(before.values()), sum(new.entries.values())), *counts]:
        if now * 2 < was:
            raise PoesiaError(
                f"{name} fell from {was:,} entries to {now:,}, as if cut off "
                "(to accept it, replace the list in the admin, or use --force)"
            )


def _amend(store: ListStore, name: str, **changes: Any) -> None:
    def note(index: Index) -> Index:
        noted = {key: replace(old, **changes) if key == name else old for key, old in index.sources.items()}
        return Index(noted, index.listings, index.keys)

    store.change(note)
