"""Every list in one sorted array of 64-bit numbers, eight bytes an entry.

From the top bit down: 53 bits of the entry's hash, 10 that number its listing, and one that
is set when the number says only that some pages of this host are listed.
"""

import re
from bisect import bisect_left
from collections.abc import Iterator, Mapping, Sequence
from functools import cached_property, lru_cache
from hashlib import blake2b
from itertools import islice, product
from typing import NamedTuple, Self
from zlib import crc32

import numpy as np

from poesia.core.address import host_of, sites_with_www
from poesia.core.errors import PoesiaError
from poesia.core.mirrors import through_mirrors
from poesia.filters.lists.formats import page_keys
from poesia.filters.lists.source import Source

SOME_PAGES = 1
LOW_BITS = 2**11 - 1
MAX_LISTINGS = 2**10
MAX_DEPTH = 24  # steps of a path and query that are looked up
ORIGIN = re.compile(r"[^/?#]*//[^/?#]*")
STEP_END = re.compile(r"(?<=.)[/?&]|$")
# Counts as listed under the category in its name, so that a block can be tried with no real site.
TEST_DOMAIN = ".test.poesia.internal"
TEST_ADDRESS = re.compile(rf"https?://([a-z0-9-]{{1,60}}){re.escape(TEST_DOMAIN)}/")


class Listing(NamedTuple):
    source: str
    category: str


def key_of(entry: str) -> int:
    digest = blake2b(entry.encode(errors="replace"), digest_size=8).digest()
    return int.from_bytes(digest, "little") & ~LOW_BITS


def keys_of(host: str, page: str) -> tuple[int, ...]:
    return (key_of(host) | SOME_PAGES, key_of(host + page)) if page else (key_of(host),)


class Index:
    """Never changes: an update makes a new one."""

    def __init__(self, sources: Mapping[str, Source], listings: Sequence[Listing], keys: np.ndarray) -> None:
        self.sources = sources
        self.listings = listings
        self.keys = keys
        self.locked = {name for name, source in sources.items() if source.locked}
        self._sorted = keys.data  # bisect on the buffer is several times quicker than a call into numpy
        self._at_origin = lru_cache(maxsize=16_384)(self._look_up)

    @classmethod
    def empty(cls) -> Self:
        return cls({}, [], np.empty(0, np.uint64))

    @cached_property
    def version(self) -> str:
        return f"{crc32(self.keys.data, crc32(repr(self.listings).encode())):08x}"

    def find(self, url: str) -> set[Listing]:
        """The lists that hold the address, or any behind it if it is on a mirror."""
        if test := TEST_ADDRESS.match(url):
            return {Listing("(test address)", test[1])}
        if not self.listings:
            return set()
        return {listing for address in through_mirrors(url) for listing in self._find(address)}

    def on_host(self, host: str) -> set[Listing]:
        """The lists that hold the host, or any page of it."""
        return {self.listings[tag >> 1] for site in sites_with_www(host) for tag in self._tags(site)}

    def with_source(self, source: Source, keys: Mapping[str, np.ndarray]) -> "Index":
        """`keys` are by category, and take the place of all that the source held."""
        rest = self.without(source.name)
        listings = [*rest.listings, *(Listing(source.name, category) for category in keys)]
        if len(listings) > MAX_LISTINGS:
            raise PoesiaError(f"all lists together may have {MAX_LISTINGS} categories: remove some")
        numbered = enumerate(keys.values(), start=len(rest.listings))
        merged = np.concatenate([rest.keys, *(part | np.uint64(number << 1) for number, part in numbered)])
        merged.sort()
        return Index({**rest.sources, source.name: source}, listings, merged)

    def without(self, name: str) -> "Index":
        kept = np.array([listing.source != name for listing in self.listings], bool)
        numbers = (self.keys.astype(np.uint16) & LOW_BITS) >> 1
        # The listings that remain close ranks, which keeps the order.
        gaps = (np.cumsum(~kept) * 2).astype(np.uint16)
        return Index(
            {other: source for other, source in self.sources.items() if other != name},
            [listing for listing in self.listings if listing.source != name],
            (self.keys - gaps[numbers])[kept[numbers]],
        )

    def _find(self, url: str) -> Iterator[Listing]:
        origin = ORIGIN.match(url)
        listings, sites_with_pages = self._at_origin(origin[0] if origin else "")
        yield from listings
        for site, page in product(sites_with_pages, page_keys(url) if sites_with_pages else ()):
            for step in islice(STEP_END.finditer(page), MAX_DEPTH):
                tags = self._tags(site + page[: step.start()])
                yield from (self.listings[tag >> 1] for tag in tags if not tag & SOME_PAGES)

    def _look_up(self, origin: str) -> tuple[tuple[Listing, ...], tuple[str, ...]]:
        """The listings of the whole host, and those of its sites of which some pages are listed."""
        host = host_of(origin)
        # Whoever lists www.example.org means example.org too, but not all its other subdomains.
        sites = sites_with_www(host)
        found = [(site, tag) for site in sites for tag in self._tags(site)]
        if not found:
            return (), ()
        return (
            tuple(self.listings[tag >> 1] for _, tag in found if not tag & SOME_PAGES),
            tuple({site for site, tag in found if tag & SOME_PAGES}),
        )

    def _tags(self, entry: str) -> Iterator[int]:
        key = key_of(entry)
        at = bisect_left(self._sorted, key)
        while at < len(self._sorted) and (tag := self._sorted[at] - key) <= LOW_BITS:
            yield tag
            at += 1
