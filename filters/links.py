"""Where a page leads: its links, its frames and its redirects."""

import re
from collections.abc import Iterable, Iterator
from functools import lru_cache
from itertools import islice

from poesia.core.address import host_of
from poesia.core.categories import CATEGORIES, PORNOGRAPHY
from poesia.core.content import Kind
from poesia.core.mirrors import behind_mirror, is_mirror
from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document
from poesia.filters.lists.index import Index
from poesia.filters.lists.store import ListStore
from poesia.models.address.model import load_address_model

MAX_ADDRESSES = 1000  # of each sort
# A school may list social networks or advertising, but nearly every page links to those.
TELLING = {name for name, category in CATEGORIES.items() if category.links}
DOUBTFUL_FROM, DOUBTFUL_WEIGHT = 0.9, 0.5  # for names that are not enough by themselves
ABSOLUTE = re.compile(r"\0[\1- ]*+(?i:https?:/*|//+)([^/?#\0]++)([^\0]*+)")
REFRESH = re.compile(r"""\s*+[\d.]*+[\s;,]*+(?:url\s*+=\s*+)?['"]?([^'"]*)""", re.IGNORECASE)


class Links(Filter):
    """Scores the share of the other hosts that a page leads to which belong to each category.

    The measures `links:CATEGORY`, `frames:CATEGORY` and `redirects:CATEGORY` count those hosts.
    """

    name = "links"
    stage = Stage.LIGHT
    kinds = frozenset({Kind.PAGE, Kind.TEXT})
    reads_address = True

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._model = load_address_model(settings.models_dir)
        self._store = ListStore(settings.data_dir)
        self.version = self._model.version

    def report(self, document: Document) -> Report:
        page, index = document.page, self._store.current()
        home = {host for host, _ in _absolute([document.content.address])}
        ways = {"links": page.links, "frames": page.frames, "redirects": _redirects(document)}
        hosts: set[str] = set()
        bad: dict[tuple[str, str], float] = {}
        measures: dict[str, float] = {}
        for way, addresses in ways.items():
            elsewhere = ((host, url) for host, url in _absolute(addresses) if host not in home)
            outgoing = list(islice(elsewhere, MAX_ADDRESSES))
            found = self._bad_places(outgoing, index)
            hosts.update(host for host, _ in outgoing)
            bad |= found
            measures |= {f"{way}:{category}": count for category, count in _totals(found).items()}
        if not hosts:
            return self.abstain()
        shares = {category: count / len(hosts) for category, count in _totals(bad).items()}
        return Report(self.name, scores=shares, measures={"hosts": float(len(hosts)), **measures})

    def _bad_places(self, outgoing: Iterable[tuple[str, str]], index: Index) -> dict[tuple[str, str], float]:
        """A weight by host and category."""
        bad: dict[tuple[str, str], float] = {}
        for host, url in outgoing:
            guess = self._model.guess(host)
            if guess.sure or guess.score >= DOUBTFUL_FROM:
                bad.setdefault((host, PORNOGRAPHY), 1.0 if guess.sure else DOUBTFUL_WEIGHT)
            for listing in index.find(url):
                if listing.category in TELLING:
                    bad[host, listing.category] = 1.0
        return bad


def _redirects(document: Document) -> list[str]:
    headers, page = document.content.headers, document.page
    refreshes = [value for name, value in (*headers.items(), *page.metas) if name == "refresh"]
    targets = [found[1] for value in refreshes if (found := REFRESH.match(value))]
    return [headers.get("location", ""), *targets, *page.redirects]


def _absolute(addresses: Iterable[str]) -> Iterator[tuple[str, str]]:
    """The host, without www, and the address. A relative address stays on the site."""
    # Cleaned and searched as one text, since a page has hundreds. Browsers take backslashes for slashes.
    text = "\0".join(["", *dict.fromkeys(addresses)]).replace("\\", "/")
    for authority, rest in ABSOLUTE.findall(text.replace("\n", "").replace("\r", "").replace("\t", "")):
        url = f"http://{authority}{rest}".strip()
        if is_mirror(authority):
            url = behind_mirror(url)
            authority = url.split("/", 3)[2]
        if host := _site(authority):
            yield host, url


@lru_cache(maxsize=4096)
def _site(authority: str) -> str:
    return host_of(f"//{authority}".strip()).removeprefix("www.")


def _totals(bad: dict[tuple[str, str], float]) -> dict[str, float]:
    totals: dict[str, float] = {}
    for (_, category), weight in sorted(bad.items()):
        totals[category] = totals.get(category, 0.0) + weight
    return totals
