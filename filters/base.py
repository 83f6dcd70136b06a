"""What every filter has in common."""

from abc import ABC, abstractmethod
from enum import Enum, auto
from typing import ClassVar

from poesia.core.content import Kind
from poesia.core.report import Report, Status
from poesia.core.settings import Settings
from poesia.filters.document import Document

READABLE = frozenset({Kind.PAGE, Kind.TEXT, Kind.DATA, Kind.DOCUMENT})


class Stage(Enum):
    ADDRESS = auto()  # before the site is contacted, in the proxy's own process: microseconds only
    LIGHT = auto()  # on everything, in a worker
    HEAVY = auto()  # only in doubt, in a worker


class Filter(ABC):
    """Turns a document into evidence. It never says "block", and it raises when it cannot look.

    A filter loads its models when it is made. Workers are forked after that, so it starts no threads.
    """

    name: ClassVar[str]
    stage: ClassVar[Stage]
    kinds: ClassVar[frozenset[Kind]]
    # Part of the cache key, with a digest of the installed code: set it from any data that is loaded.
    version = ""
    # Whether its report depends on the document's address or on the lists. Otherwise the bytes decide.
    reads_address: ClassVar[bool] = False

    def __init__(self, settings: Settings) -> None:
        self.settings = settings

    def reveal(self, document: Document) -> None:  # noqa: B027
        """Add to `document.page` what only this filter can see. Runs before any filter reports."""

    @abstractmethod
    def report(self, document: Document) -> Report: ...

    def abstain(self, note: str = "") -> Report:
        return Report(self.name, Status.ABSTAINED, note=note)
