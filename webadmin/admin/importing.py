"""Importing pupils from a spreadsheet."""

from dataclasses import replace

from flask import Blueprint, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.core.school import School
from poesia.store.groups import all_groups, save_group
from poesia.store.people import all_people, save_people
from poesia.webadmin.admin import pupils
from poesia.webadmin.admin.groups import require_room
from poesia.webadmin.forms import done, on_error, typed
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.roster import read_roster
from poesia.webadmin.services import services
from poesia.webadmin.staff import administrators_only, record

pages = administrators_only(Blueprint("importing", __name__, url_prefix="/pupils/import"))


@pages.post("")
@on_error(pupils.show)
def upload() -> ResponseReturnValue:
    if not (file := request.files.get("file")):
        raise PoesiaError(_("Choose a file."))
    listed = read_roster(file.read(), typed("default_group") or None)
    with services().database.write() as connection:
        groups, members = all_groups(connection), School(people=all_people(connection)).members
        spelling, saved = {name.casefold(): name for name in groups}, []
        for each in listed:
            known, group = members.get(each.clients[0], Person()), each.group or ""
            if each.name and not each.sign_ins and known.name not in ("", each.name):
                known = Person()
            clients = tuple(dict.fromkeys(known.clients + each.clients))
            group = spelling.setdefault(group.casefold(), group)
            saved.append(replace(known, name=each.name or known.name, group=group, clients=clients))
        require_room(len(spelling))
        for name in (new := [name for name in spelling.values() if name not in groups]):
            save_group(connection, replace(groups[""], name=name, offers_adult_mode=False))
        save_people(connection, saved)
        record(connection, N_("Put into groups"), str(len(saved)))
    message = _("Sign-ins and devices saved: %(count)s", count=sum(len(each.clients) for each in listed))
    if new:
        message += "\n" + _("Choose an age for these new groups: %(groups)s", groups=", ".join(new))
    return done(message, url_for("pupils.show"))
