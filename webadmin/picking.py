"""Naming pupils and devices on the screens, and finding the one that was picked."""

import re

from flask import g, request

from poesia.core.address import is_ip
from poesia.core.errors import PoesiaError
from poesia.core.people import Person, Who, folded
from poesia.core.school import Client, School
from poesia.decision.rules import group_of_pupil
from poesia.store.blocks import search_blocks
from poesia.store.cases import cases_of
from poesia.store.history import history_of
from poesia.webadmin.forms import client_from, shortened, typed
from poesia.webadmin.i18n import _
from poesia.webadmin.services import services

LONGEST_CHOICE = 400


def pupil_name(who: Who) -> str:
    """An address stays an address: whoever has the device now may not have had it then."""
    if isinstance(who, str):
        return who
    return services().gate.school.current.people.get(who, Person(id=who)).label


def choice_for(who: Who) -> str:
    """What a field that picks a pupil holds once they are picked."""
    person = services().gate.school.current.people.get(who) if isinstance(who, int) else None
    return _choice(person) if person else str(who)


def choices() -> list[str]:
    """Everyone whom this account may act on."""
    school = services().gate.school.current
    return sorted((_choice(each) for each in school.people.values() if _is_own(each, school)), key=folded)


def picked(field: str, school: School) -> Who:
    """Takes one of `choices`, a name that only one pupil has, a sign-in, an address, or # and a person's id.
    A sign-in that is nobody's must have been seen, or a slip would make a rule that does nothing."""
    if not (text := typed(field, LONGEST_CHOICE)):
        raise PoesiaError(_("Pick a pupil or device."))
    if (number := re.fullmatch(r"#([0-9]{1,9})", text)) and int(number[1]) in school.people:
        return int(number[1])
    if found := [person for person in school.people.values() if _choice(person) == text]:
        return found[0].id
    namesakes = [person for person in school.people_named(text) if _is_own(person, school)]
    client = Client() if namesakes and ":" in text else Client.named(client_from(text))
    if person := school.person_of(client):
        return person.id
    if len(namesakes) > 1:
        several = "; ".join(map(_choice, namesakes[:5]))
        raise PoesiaError(_("Several have that name. Pick one: %(choices)s", choices=several))
    if namesakes:
        return namesakes[0].id
    if is_ip(client.name) or _was_seen(client.name, school):
        return client.name
    raise PoesiaError(_("Nobody is known as “%(text)s”. Pick from the list.", text=shortened(text)))


def matching(sought: str, school: School) -> list[Person]:
    """Those with every word somewhere in their name, group, sign-ins or devices."""
    words = folded(sought.replace("·", " ")).split()
    texts = (
        (person, folded(" ".join((person.name, person.group or "", *person.clients))))
        for person in school.people.values()
    )
    return [person for person, text in texts if all(word in text for word in words)]


def _choice(person: Person) -> str:
    """The last part tells namesakes apart."""
    last = next(iter(person.sign_ins + person.devices), f"#{person.id}")
    return " · ".join(filter(None, (person.name, person.group, last)))


def _is_own(person: Person, school: School) -> bool:
    is_leads_page = g.is_lead and request.blueprint == "history"  # a lead looks after every pupil
    return bool(
        is_leads_page or g.account.is_administrator or g.account.may_act_on(group_of_pupil(person.id, school))
    )


def _was_seen(sign_in: str, school: School) -> bool:
    if sign_in in school.adults or any(rule.client == sign_in for rule in school.rules):
        return True
    with services().database.read() as connection:
        if g.is_lead and (history_of(connection, sign_in, 1) or cases_of(connection, sign_in)):
            return True
        return any(search_blocks(connection, 1, whose=[sign_in]))
