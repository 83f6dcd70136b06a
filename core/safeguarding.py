"""What was noticed in a pupil's words, and what the school has arranged for when that happens."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from poesia.core.address import parent_sites
from poesia.core.helplines import COUNTRIES, ELSEWHERE, Helpline

SELF_HARM, ABUSE, THREAT = "self-harm", "abuse", "threat"
TALK, TEST = "talk", "test"  # alerts that no model raised


class Concern(NamedTuple):
    kind: str
    is_urgent: bool
    words: str


@dataclass(frozen=True)
class Safeguarding:
    has_lead: bool = False  # without one, no alert and no history is stored
    country: str = ""  # an ISO code; empty if unknown
    shows_shipped: bool = True  # the country's helplines, as well as the school's own
    own_helplines: tuple[Helpline, ...] = ()
    contact: str = ""  # whom a pupil can go to, in the school's words
    history_groups: frozenset[str] = frozenset()

    def is_helpline(self, host: str) -> bool:
        return not self._sites.isdisjoint(parent_sites(host))

    @cached_property
    def _sites(self) -> set[str]:
        """While the country is unknown, any may be shown."""
        countries = [COUNTRIES.get(self.country, ELSEWHERE)] if self.country else COUNTRIES.values()
        shipped = [line for each in countries for line in each.helplines] if self.shows_shipped else []
        return {line.site for line in (*self.own_helplines, *shipped) if line.site}
