"""Content as the filters share it: parsed once."""

from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING

from poesia.core.content import Content
from poesia.core.report import Report
from poesia.extract.formats import read_page
from poesia.extract.page import Page

if TYPE_CHECKING:
    from poesia.models.pictures import Pixels


@dataclass
class Document:
    content: Content
    reports: dict[str, Report] = field(default_factory=dict)  # of the filters that ran earlier
    pictures: "list[list[Pixels]] | None" = None  # once decoded, if they are small enough to keep
    harmless: set[str] = field(default_factory=set)  # passages that the light filter has cleared

    @cached_property
    def page(self) -> Page:
        return read_page(self.content)
