"""Pupils and devices: each one's name, group, sign-ins and devices."""

import re
from collections.abc import Iterable
from dataclasses import replace

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import Person, folded
from poesia.core.school import Client, School
from poesia.decision.rules import group_of_pupil
from poesia.store.people import all_people, save_people
from poesia.webadmin.forms import client_from, done, on_error, one_line, typed, within_length
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.picking import matching
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record
from poesia.webadmin.wording import group_name

MOST_ROWS = 200
MOST_CLIENTS = 20  # of one person
BY_ADDRESS = " "  # in place of a group's name, which is always stripped

pages = administrators_only(Blueprint("pupils", __name__, url_prefix="/pupils"))


@pages.get("")
def show() -> str:
    school = current_school()
    found = matching(request.args.get("q", ""), school)
    found.sort(key=lambda person: (folded(person.group or ""), folded(person.label)))
    return render_template(
        "admin/pupils.html",
        people=found[:MOST_ROWS],
        hidden=len(found[MOST_ROWS:]),
        groups=list(school.groups),
        idle_sign_ins=idle_sign_ins(found),
    )


@pages.post("")
@on_error(show)
def add() -> ResponseReturnValue:
    """With a known sign-in or device, and no other name, it changes that pupil."""
    school, name, clients = current_school(), typed("name"), _clients_in_form()
    if not clients:
        raise PoesiaError(_("Give a sign-in name or a device's IP address."))
    owners = list(filter(None, (school.person_of(Client.named(client)) for client in clients)))
    same = next((owner for owner in owners if not name or folded(owner.name) in ("", folded(name))), None)
    # Unless a group is chosen, a sign-in or device stays in the one that it has.
    person = same or Person(group=owners[0].group if owners else None)
    group = _group_in_form(school, None)
    return _save(
        replace(
            person,
            name=name or person.name,
            group=person.group if group is None else group,
            clients=(*person.clients, *clients),
        )
    )


@pages.get("/<int(max=2147483647):number>")
def edit(number: int) -> str:
    school = current_school()
    person = school.people.get(number) or abort(404)
    return render_template("admin/pupil.html", person=person, groups=list(school.groups))


@pages.post("/<int(max=2147483647):number>")
@on_error(edit)
def change(number: int) -> ResponseReturnValue:
    school = current_school()
    person = school.people.get(number) or abort(404)
    return _save(
        replace(
            person, name=typed("name"), group=_group_in_form(school, person.group), clients=_clients_in_form()
        )
    )


def idle_sign_ins(people: Iterable[Person]) -> str:
    """A warning, if any of them has a sign-in and nothing asks pupils for one."""
    settings = services().settings
    if settings.asks_for_sign_in or settings.icap_listen or not any(each.sign_ins for each in people):
        return ""
    return _(
        "This gateway does not ask pupils to sign in, so sign-ins do nothing for browsing: only devices and "
        "address ranges decide the group. To change that, set proxy-users or ldap-url."
    )


def _clients_in_form() -> tuple[str, ...]:
    typed_in = filter(None, map(one_line, re.split(r"[\n,;]", request.form.get("client", ""))))
    return tuple(client_from(within_length(text)) for text in typed_in)


def _group_in_form(school: School, default: str | None) -> str | None:
    group = request.form.get("group", default)
    if group not in (None, BY_ADDRESS, *school.groups):
        raise PoesiaError(_("There is no group “%(name)s”.", name=typed("group")))
    return None if group == BY_ADDRESS else group


def _save(person: Person) -> ResponseReturnValue:
    clients = tuple(dict.fromkeys(person.clients))
    if len(clients) > MOST_CLIENTS:
        raise PoesiaError(_("One pupil can have %(most)s sign-ins and devices.", most=MOST_CLIENTS))
    person = replace(person, clients=clients)
    with services().database.write() as connection:
        members = School(people=all_people(connection)).members
        taken = {each: members[each] for each in clients if members.get(each, person).id != person.id}
        if taken and "take" not in request.form:
            client, holder = taken.popitem()
            raise PoesiaError(
                _(
                    "%(client)s belongs to %(name)s. To hand it over, tick the box and save again. "
                    "To correct a name, edit that pupil.",
                    client=client,
                    name=holder.label,
                )
            )
        [person] = save_people(connection, [person])
        record(connection, N_("Saved a pupil"), group=person.group or "")
        for client, holder in taken.items():
            record(connection, N_("Handed over"), client, who=holder.id)
    now_in = group_name(group_of_pupil(person.id, current_school()))
    lines = [_("%(name)s is saved, and is filtered as: %(group)s.", name=person.label, group=now_in)]
    lines += [
        _(
            "%(client)s was taken from %(name)s, who keeps the earlier records.",
            client=each,
            name=holder.label,
        )
        for each, holder in taken.items()
    ]
    return done("\n".join(lines), url_for(".show"))
