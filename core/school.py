"""What a school has set, as one value that is replaced whole when anything changes."""

import ipaddress
import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from poesia.core.address import canonical_host, is_ip, parent_sites
from poesia.core.errors import PoesiaError
from poesia.core.rule import Rule
from poesia.core.settings import Network

type YouTubeLevel = Literal["strict", "moderate", "off"]  # the strictest first
YOUTUBE_LEVELS: tuple[YouTubeLevel, ...] = get_args(YouTubeLevel.__value__)


class Client(NamedTuple):
    address: str = ""
    user: str = ""  # from a proxy sign-in

    @classmethod
    def named(cls, name: str) -> Self:
        return cls(name) if is_ip(name) else cls(user=name)

    @property
    def name(self) -> str:
        return self.user or self.address


@dataclass(frozen=True)
class Group:
    name: str = ""  # empty for whoever is in no group
    preset: str = ""  # empty for the gateway's own
    # In place of the preset's, by category, those of the lists included. 0 never blocks.
    costs: Mapping[str, float] = field(default_factory=dict)
    safe_search: bool = True
    youtube: YouTubeLevel = "moderate"
    networks: tuple[Network, ...] = ()
    offers_adult_mode: bool = False  # its teachers or librarians may lift the filter for an adult


@dataclass(frozen=True)
class School:
    rules: tuple[Rule, ...] = ()
    groups: Mapping[str, Group] = field(default_factory=dict)
    members: Mapping[str, str] = field(default_factory=dict)  # user name or device address: group
    names: Mapping[str, str] = field(default_factory=dict)  # of members, as teachers know them
    adults: Mapping[str, float] = field(default_factory=dict)  # client's name: when adult mode ends
    undecrypted: frozenset[str] = frozenset()  # sites whose HTTPS is passed on unread
    time_zone: tzinfo = UTC
    learned: Mapping[str, Any] = field(default_factory=dict)  # from teachers' corrections

    def is_undecrypted(self, host: str) -> bool:
        return not self.undecrypted.isdisjoint(parent_sites(host))

    @cached_property
    def rules_by_site(self) -> Mapping[str, list[Rule]]:
        index = defaultdict(list)
        for rule in self.rules:
            index[rule.site].append(rule)
        return dict(index)


def client_name(text: str) -> str:
    """A device's address or a sign-in name, spelt as the gateway will see it."""
    text = text.strip()
    if text.isdecimal() or not re.fullmatch(r"[\d./]+|.*:.*", text):  # pupils do sign in by number
        return text.casefold()
    try:
        return canonical_host(str(ipaddress.ip_address(text)))
    except ValueError as error:
        raise PoesiaError(f"{text!r} is not the address of one device") from error
