"""What a list of pupils, from a spreadsheet or a directory, would change among a school's people."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from poesia.core.people import Person, folded
from poesia.core.school import YOUTUBE_LEVELS, Client, Group, School
from poesia.core.settings import AGES

MISSPELT = 0.87  # the least likeness of a name to its correction: a brother's or sister's is less


class Change(NamedTuple):
    before: Person | None
    after: Person
    taken: Mapping[str, str]  # each sign-in or device that was another's, with that one's name


def changes_for(listed: Sequence[Person], people: Mapping[int, Person]) -> list[Change]:
    """A blank name or group keeps the stored one. Nobody is removed, and nothing is taken from anybody unless
    the list gives it to another."""
    known, planned = _Known(listed, people), dict[int, Person]()
    for number, row in enumerate(listed):
        found = known.find(row)
        key = found.id if found else -1 - number
        base = planned.get(key, found or Person())
        planned[key] = replace(
            base,
            name=row.name or base.name,
            group=known.group_of(row, found and base) if row.group is None else row.group,
            clients=(*base.clients, *row.clients),
            directory_id=row.directory_id or base.directory_id,
        )
    members = known.school.members
    given = {
        client: key
        for key, person in planned.items()
        for client in person.clients
        if client not in members or members[client].id != key
    }
    changes = []
    for key, person in planned.items():
        own = sorted({client for client in person.clients if given.get(client, key) == key})
        taken = {client: members[client].label for client in own if client in given and client in members}
        if (after := replace(person, clients=tuple(own))) != people.get(key):
            changes.append(Change(people.get(key), after, taken))
    return changes


def strictest(groups: Iterable[Group], preset: str) -> Group:
    """By age, then SafeSearch, YouTube and the costs of a miss. `preset` is the gateway's own."""
    return min(
        groups,
        key=lambda group: (
            AGES.index(group.preset or preset),
            not group.safe_search,
            YOUTUBE_LEVELS.index(group.youtube),
            -sum(group.costs.values()),
            group.name,
        ),
    )


def new_group(name: str, groups: Mapping[str, Group], preset: str) -> Group:
    """With the youngest age and the strictest searches in the school, so that a slip loosens nothing."""
    usual, age = groups[""], strictest(groups.values(), preset).preset
    is_younger = (age or preset) != (usual.preset or preset)
    return Group(
        name,
        age if is_younger else usual.preset,
        {} if is_younger else usual.costs,
        any(group.safe_search for group in groups.values()),
        min((group.youtube for group in groups.values()), key=YOUTUBE_LEVELS.index),
    )


class _Known:
    def __init__(self, listed: Sequence[Person], people: Mapping[int, Person]) -> None:
        self.school = School(people=people)
        self._in_directory = {
            person.directory_id: person for person in people.values() if person.directory_id
        }
        self._listed = Counter((folded(row.name), row.group) for row in listed)
        self._sign_ins = {sign_in for row in listed for sign_in in row.sign_ins}
        self._namesakes = defaultdict(list)
        for person in people.values():
            self._namesakes[folded(person.name), person.group].append(person)

    def find(self, row: Person) -> Person | None:
        """A sign-in or a device with quite another name beside it has passed to somebody else."""
        if found := self._in_directory.get(row.directory_id or ""):
            return found
        for owner in filter(None, map(self._owner, row.sign_ins)):
            shares_a_word = not set(folded(owner.name).split()).isdisjoint(folded(row.name).split())
            if (shares_a_word and not (row.directory_id and owner.directory_id)) or _may_be_named(owner, row):
                return owner
        for holder in filter(None, map(self.school.members.get, row.devices)):
            if not (row.sign_ins and holder.sign_ins) and _may_be_named(holder, row):
                return holder
        namesakes = self._namesakes[key := (folded(row.name), row.group)]
        is_only_one = row.name and len(namesakes) == self._listed[key] == 1
        return namesakes[0] if is_only_one and not (row.sign_ins and namesakes[0].sign_ins) else None

    def group_of(self, row: Person, found: Person | None) -> str | None:
        """For a row that names none. A sign-in or device that is handed over brings its group along."""
        holder = found or next(filter(None, map(self.school.members.get, row.clients)), None)
        return holder.group if holder else None

    def _owner(self, sign_in: str) -> Person | None:
        """The same name in another domain is the same pupil, unless the list has them both."""
        owner = self.school.person_of(Client(user=sign_in))
        return (
            owner
            if owner and (sign_in in owner.clients or self._sign_ins.isdisjoint(owner.clients))
            else None
        )


def _may_be_named(person: Person, row: Person) -> bool:
    first, second = (" ".join(sorted(folded(each.name).replace(",", " ").split())) for each in (person, row))
    if not first or not second or first == second:
        return True
    numbers = [list(filter(str.isdigit, name)) for name in (first, second)]  # "Desk 11" is not "Desk 12"
    return numbers[0] == numbers[1] and SequenceMatcher(None, first, second).ratio() >= MISSPELT
