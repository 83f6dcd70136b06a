"""What a list of pupils, from a spreadsheet or a directory, would change among a school's people."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from typing import NamedTuple

from poesia.core.people import Person, bare_name, folded
from poesia.core.school import YOUTUBE_LEVELS, Client, Group, School
from poesia.core.settings import AGES

MISSPELT = 0.8  # the least likeness of a word to its correction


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
        for sign_in in row.sign_ins:
            if (owner := self._owner(sign_in)) and _is_same_pupil(owner, row, sign_in):
                return owner
        for holder in filter(None, map(self.school.members.get, row.devices)):
            if not (row.sign_ins and holder.sign_ins) and may_be_named(holder, row.name):
                return holder
        namesakes = self._namesakes[key := (folded(row.name), row.group)]
        is_only_one = row.name and len(namesakes) == self._listed[key] == 1
        return namesakes[0] if is_only_one and not (row.sign_ins and namesakes[0].sign_ins) else None

    def group_of(self, row: Person, found: Person | None) -> str | None:
        """For a row that names none. A sign-in or device that is handed over brings its group along, unless
        the directory has given a leaver's sign-in to a newcomer, who may be far younger."""
        holder = found or next(filter(None, map(self.school.members.get, row.clients)), None)
        return holder.group if holder and (found or not (row.directory_id and holder.directory_id)) else None

    def _owner(self, sign_in: str) -> Person | None:
        """The same name in another domain is the same pupil, unless the list has them both."""
        owner = self.school.person_of(Client(user=sign_in))
        return (
            owner
            if owner and (sign_in in owner.clients or self._sign_ins.isdisjoint(owner.clients))
            else None
        )


def may_be_named(person: Person, name: str) -> bool:
    """Whether it is their name in another order, longer, shorter or slightly misspelt. Each word counts by
    itself, since brothers and sisters differ in only one."""
    shorter, longer = sorted((_words(person.name), _words(name)), key=len)
    numbers = [re.findall(r"\d+", " ".join(each)) for each in (shorter, longer)]  # "Desk 11" is not "Desk 12"
    return not shorter or (
        numbers[0] == numbers[1] and all(any(_is_alike(word, other) for other in longer) for word in shorter)
    )


def _is_same_pupil(owner: Person, row: Person, sign_in: str) -> bool:
    if row.directory_id and not owner.directory_id and sign_in == row.sign_ins[0]:
        # The directory's first reading: it may say Robert where the school's list said Bob.
        return may_be_named(owner, row.name) or not set(_words(owner.name)).isdisjoint(_words(row.name))
    ours, theirs = ({bare_name(each) for each in one.sign_ins if "@" not in each} for one in (owner, row))
    if ours and theirs and ours.isdisjoint(theirs) and not (owner.name and row.name):
        return False  # all that they share may be a parent's mail address
    return may_be_named(owner, row.name)


def _words(name: str) -> list[str]:
    return re.findall(r"\w+", re.sub("['’]", "", folded(name)))


def _is_alike(word: str, other: str) -> bool:
    return word == other[0] or other == word[0] or SequenceMatcher(None, word, other).ratio() >= MISSPELT
