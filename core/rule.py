"""A teacher's or administrator's word on a page or a site."""

import re
import time
from dataclasses import dataclass, field
from datetime import datetime, timedelta
from enum import StrEnum

from poesia.core.address import host_of, page_of
from poesia.core.errors import PoesiaError
from poesia.core.people import Who

FROM_THE_SHELL = " (shell)"  # ends the author's name
EVERY_SITE = "*"
SCHEME = re.compile(r"[a-z][a-z0-9+.-]*://", re.IGNORECASE)
SECONDS = {"s": 1, "m": 60, "h": 3600, "d": 86400}


class Action(StrEnum):
    ALLOW = "allow"
    BLOCK = "block"


@dataclass(frozen=True)
class Schedule:
    """Hours on the school's clock. An end before the start runs past midnight."""

    days: frozenset[int]  # Monday is 0
    start: int  # minutes after midnight
    end: int

    def covers(self, moment: datetime) -> bool:
        minute, day = moment.hour * 60 + moment.minute, moment.weekday()
        if self.start < self.end:
            return day in self.days and self.start <= minute < self.end
        return (day in self.days and minute >= self.start) or (
            (day - 1) % 7 in self.days and minute < self.end
        )

    def next_start(self, moment: datetime) -> datetime:
        today = moment.replace(hour=self.start // 60, minute=self.start % 60, second=0, microsecond=0)
        starts = (today + timedelta(days) for days in range(8))
        return next(start for start in starts if start > moment and start.weekday() in self.days)


@dataclass(frozen=True)
class Rule:
    action: Action
    site: str  # a host with its subdomains, an IP, or EVERY_SITE; on every port
    page: str = ""  # path and query; empty for the whole site
    client: str = ""  # a device's address, or a sign-in that is nobody's
    group: str = ""  # with no client, person or group, the rule is for everyone
    author: str = ""
    created: float = field(default_factory=time.time)
    expires: float | None = None
    schedule: Schedule | None = None
    locked: bool = False
    trusted: bool = False  # an allowed site that the filters do not read at all
    id: int | None = None
    person: int | None = None
    batch: str = ""  # shared by the rules that were made together, and are removed together
    in_lesson: bool = False  # made by "only these sites"
    overrides: bool = False  # a denial that sets aside the unlocked permissions given before it
    entry: str = ""  # of a yes to a request: the page that was asked for

    @property
    def who(self) -> Who:
        """Empty unless the rule is for one pupil or device."""
        return self.person or self.client

    @property
    def starts_lesson(self) -> bool:
        """The denial behind "only these sites"."""
        return self.site == EVERY_SITE and self.action is Action.BLOCK and self.expires is not None

    @property
    def is_lessons_site(self) -> bool:
        """It opens a place that is denied, and lifts no filter."""
        return self.in_lesson and self.allows

    @property
    def allows(self) -> bool:
        return self.action is Action.ALLOW

    @property
    def url(self) -> str:
        """An address that it covers. No site has the name that stands for every site."""
        host = (
            "any.invalid" if self.site == EVERY_SITE else f"[{self.site}]" if ":" in self.site else self.site
        )
        return f"https://{host}{self.page or '/'}"

    def in_force(self, now: datetime) -> bool:
        if self.expires is not None and now.timestamp() >= self.expires:
            return False
        return self.schedule is None or self.schedule.covers(now)


def site_and_page(text: str) -> tuple[str, str]:
    """A host names a site; an address with a scheme or a path names one page."""
    text = text.strip()
    has_scheme = bool(SCHEME.match(text))
    bare = text.removeprefix("*").removeprefix(".")
    is_bare_ipv6 = re.split("[/?#]", bare)[0].count(":") > 1 and "[" not in bare
    url = text if has_scheme else f"//[{bare}]" if is_bare_ipv6 else f"//{bare}"
    if not (site := host_of(url)):
        raise PoesiaError(
            f"{text!r} is not a site or an address, such as example.org or https://example.org/page"
        )
    page = page_of(url)
    return site, page if has_scheme or page != "/" else ""


def duration(text: str) -> int:
    """In seconds."""
    match = re.fullmatch(r"([0-9]{1,6}) ?([smhd])", text.strip().lower())
    if not match or not int(match[1]):
        raise PoesiaError(f"{text!r} is not a length of time, such as 30s, 45m, 2h or 7d")
    return int(match[1]) * SECONDS[match[2]]
