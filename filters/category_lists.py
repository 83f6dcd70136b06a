"""The categories that the school's lists give an address."""

from poesia.core.address import host_of, parent_sites
from poesia.core.content import Kind
from poesia.core.report import Report
from poesia.core.settings import Settings
from poesia.filters.base import Filter, Stage
from poesia.filters.document import Document
from poesia.filters.lists.categories import NOT_CHAT
from poesia.filters.lists.index import Listing
from poesia.filters.lists.store import ListStore


class CategoryLists(Filter):
    name = "lists"
    stage = Stage.ADDRESS
    kinds = frozenset({Kind.ADDRESS})

    def __init__(self, settings: Settings) -> None:
        super().__init__(settings)
        self._store = ListStore(settings.data_dir)
        self._store.current()  # so that damaged lists stop the start

    @property
    def version(self) -> str:  # type: ignore[override]
        return self._store.current().version

    def report(self, document: Document) -> Report:
        address = document.content.address
        listings = self._store.current().find(address)
        if listings and NOT_CHAT.intersection(parent_sites(host_of(address))):
            listings = {listing for listing in listings if listing.category != "chat"}
        return report_on(listings) if listings else self.abstain()


def report_on(listings: set[Listing]) -> Report:
    return Report(
        CategoryLists.name,
        scores=dict.fromkeys(sorted(listing.category for listing in listings), 1.0),
        note=", ".join(sorted({listing.source for listing in listings})),
    )
