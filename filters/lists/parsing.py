"""A list file, or folders in UT1's layout, read into keys by category."""

from array import array
from collections.abc import Collection
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from poesia.core.errors import PoesiaError
from poesia.filters.lists.categories import NEVER_WHITE, WHITE, category_named, plain_name
from poesia.filters.lists.fetching import LIST_FILE, decompress
from poesia.filters.lists.formats import entries_in
from poesia.filters.lists.index import keys_of

MAX_LINES = 20_000_000
MAX_LINE_LENGTH = 65_536
JUNK_SHOWN = 10


@dataclass
class ParsedList:
    is_secret: bool = False  # no line of it may be quoted
    keys: dict[str, "array[int]"] = field(default_factory=dict)  # by category
    lines: int = 0
    junk_count: int = 0
    junk: list[str] = field(default_factory=list)  # the first few, each with its place
    white: list[str] = field(default_factory=list)  # folders left out
    unwanted: list[str] = field(default_factory=list)  # categories left out

    def add_file(self, file: Path, category: str, place: str = "") -> None:
        keys = self.keys.setdefault(category, array("Q"))
        with file.open(encoding="utf-8-sig", errors="replace") as text:
            for number, line in enumerate(iter(partial(text.readline, MAX_LINE_LENGTH), ""), start=1):
                self.lines += 1
                if number == 1:
                    _check_start(line, place)
                if self.lines > MAX_LINES or len(line) == MAX_LINE_LENGTH:
                    raise PoesiaError(
                        f"a list may have {MAX_LINES:,} lines of {MAX_LINE_LENGTH:,} characters"
                    )
                try:
                    for host, page in entries_in(line):
                        keys.extend(keys_of(host, page))
                except ValueError:
                    self.junk_count += 1
                    if len(self.junk) < JUNK_SHOWN:
                        quote = "" if self.is_secret else f": {line.strip()[:80]!r}"
                        self.junk.append(f"{place}line {number}{quote}")

    def add_folders(self, root: Path, category: str, wanted: Collection[str], scratch: Path) -> None:
        """Of several folders only the wanted are read. A lone folder is, whatever its name."""
        folders: dict[Path, list[Path]] = {}
        for file in sorted(root.rglob("*")):
            if LIST_FILE.fullmatch(file.name.lower()) and file.is_file():
                folders.setdefault(file.parent, []).append(file)
        if not folders:
            raise PoesiaError("it holds no file named `domains` or `urls`")
        if category and len(folders) > 1:
            raise PoesiaError("its folders name their own categories: leave out --category")
        for folder, files in folders.items():
            if not category and folder.parent == scratch:
                raise PoesiaError("say what it lists with --category")
            named = category or category_named(folder.name)
            if is_white(folder):
                self.white.append(folder.name)
            elif len(folders) > 1 and named not in wanted:
                self.unwanted.append(named)
            else:
                for file in files:
                    self.add_file(decompress(file, scratch), named, f"{folder.name}/{file.name}, ")


def is_white(folder: Path) -> bool:
    if plain_name(folder.name) in NEVER_WHITE:
        return False
    usage = folder / "usage"
    words = usage.read_text("utf-8-sig", errors="replace").lower().split() if usage.is_file() else []
    words = [word for word in words if word in ("black", "white")]
    return words[0] == "white" if words else plain_name(folder.name) in WHITE


def _check_start(line: str, place: str) -> None:
    if "\0" in line:
        raise PoesiaError(f"{place}it is not UTF-8 text: save it again with that encoding")
    if line.lstrip().startswith("<"):
        raise PoesiaError(f"{place}it is a web page, not a list")
