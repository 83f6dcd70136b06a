"""What a school has set, as one value that is replaced whole when anything changes."""

import re
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from datetime import UTC, tzinfo
from functools import cached_property
from typing import Any, Literal, NamedTuple, Self, get_args

from poesia.core.address import is_ip, parent_sites
from poesia.core.people import Person, Who, bare_name, folded
from poesia.core.rule import FROM_THE_SHELL, Rule
from poesia.core.safeguarding import Safeguarding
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
        return bare_name(self.user) or self.address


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
    cleans: bool = True  # else a page with a harmful piece is blocked


@dataclass(frozen=True)
class School:
    rules: tuple[Rule, ...] = ()
    groups: Mapping[str, Group] = field(default_factory=dict)
    people: Mapping[int, Person] = field(default_factory=dict)  # by id
    adults: Mapping[Who, float] = field(default_factory=dict)  # when adult mode ends
    undecrypted: frozenset[str] = frozenset()  # sites whose HTTPS is passed on unread
    time_zone: tzinfo = UTC
    learned: Mapping[str, Any] = field(default_factory=dict)  # from teachers' corrections
    safeguarding: Safeguarding = field(default_factory=Safeguarding)
    staff: Mapping[str, bool] = field(default_factory=dict)  # whether each account is an administrator's

    def is_administrator(self, author: str) -> bool:
        return self.staff.get(author, author.endswith(FROM_THE_SHELL))

    def is_undecrypted(self, host: str) -> bool:
        return not self.undecrypted.isdisjoint(parent_sites(host))

    def person_of(self, client: Client) -> Person | None:
        """Whoever signed in, or with no sign-in, whoever holds the device."""
        if not client.user:
            return self.members.get(client.address)
        if is_ip(client.user):  # a sign-in never stands for a device
            return None
        return self.members.get(client.user) or self._by_bare_name.get(bare_name(client.user))

    def who_is(self, client: Client) -> Who:
        return person.id if (person := self.person_of(client)) else client.name

    def known_as(self, client: Client) -> set[Who]:
        """Everyone whose rules hold for this client. A shared device's hold whoever signs in at it."""
        names: set[Who] = {*client, self.who_is(client), client.name} - {""}
        if (holder := self.members.get(client.address)) and not holder.sign_ins:
            names.add(holder.id)
        return names

    def client_for(self, who: Who) -> Client:
        """One that the gateway would take for them."""
        if isinstance(who, str):
            return Client.named(who)
        person = self.people.get(who, Person())
        return Client(next(iter(person.devices), ""), next(iter(person.sign_ins), ""))

    def owner_of_mail(self, address: str) -> Person | None:
        """By the whole address, or by a sign-in that is the part before its @. Once the school has given
        any mail addresses, the second way holds only in their domains."""
        name, _, domain = address.casefold().partition("@")
        name = re.sub(r"\+.*", "", name)
        is_ours = domain in self._mail_domains or not self._mail_domains
        return self.members.get(f"{name}@{domain}") or (self._by_bare_name.get(name) if is_ours else None)

    def sender_of_mail(self, sender: str, recipients: Iterable[str]) -> Person | None:
        """As `owner_of_mail`, but only from a domain that the pupil or a recipient has. Most mail comes from
        outside, where any stranger may have a pupil's name before the @."""
        if not (owner := self.owner_of_mail(sender)):
            return None
        domains = {each.casefold().partition("@")[2] for each in (*recipients, *owner.clients) if "@" in each}
        return owner if sender.casefold().partition("@")[2] in domains else None

    def people_named(self, name: str) -> list[Person]:
        return list(self._by_name.get(folded(name), ()))

    def owner_of_digest(self, email: str, name: str, group: str) -> Person | None:
        """By the reader's address, or by a name that nobody else has, in the school or in that group."""
        namesakes = self.people_named(name)
        meant = [each for each in namesakes if len(namesakes) == 1 or each.group == group]
        return self.owner_of_mail(email) or (meant[0] if len(meant) == 1 else None)

    @cached_property
    def members(self) -> Mapping[str, Person]:
        """By each of their sign-ins and devices."""
        return {client: person for person in self.people.values() for client in person.clients}

    @cached_property
    def _by_name(self) -> Mapping[str, list[Person]]:
        index = defaultdict(list)
        for person in self.people.values():
            index[folded(person.name)].append(person)
        return {name: namesakes for name, namesakes in index.items() if name}

    @cached_property
    def _by_bare_name(self) -> Mapping[str, Person | None]:
        """None where two people share the name in different domains."""
        index: dict[str, Person | None] = {}
        for person in self.people.values():
            for name in set(map(bare_name, person.sign_ins)):
                index[name] = None if name in index else person
        return {name: self.members.get(name, person) for name, person in index.items()}

    @cached_property
    def _mail_domains(self) -> set[str]:
        return {client.partition("@")[2] for client in self.members if "@" in client}

    @cached_property
    def permissions(self) -> Mapping[int | None, Rule]:
        """The rules that allow, by id."""
        return {rule.id: rule for rule in self.rules if rule.allows}

    @cached_property
    def rules_by_site(self) -> Mapping[str, list[Rule]]:
        index = defaultdict(list)
        for rule in self.rules:
            index[rule.site].append(rule)
        return dict(index)
