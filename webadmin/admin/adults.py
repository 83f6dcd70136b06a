"""Adult mode: a library lifts the filter for one person or device, for a time."""

import time

from flask import Blueprint, g, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.people import Who
from poesia.core.school import Group
from poesia.decision.rules import group_of_pupil
from poesia.store.adults import set_adult_mode
from poesia.webadmin.forms import done, on_error
from poesia.webadmin.granting import chosen_end
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.picking import picked, pupil_name
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import record

pages = Blueprint("adults", __name__, url_prefix="/adults")


@pages.get("")
def show() -> str:
    school = current_school()
    running = {
        who: until
        for who, until in school.adults.items()
        if until > time.time() and g.account.may_act_on(group_of_pupil(who, school))
    }
    return render_template(
        "admin/adults.html", running=running, is_offered=any(map(_may_lift, school.groups.values()))
    )


@pages.post("")
@on_error(show)
def start() -> ResponseReturnValue:
    school = current_school()
    who = picked("client", school)
    if not _may_lift(group := school.groups[group_of_pupil(who, school)]):
        raise PoesiaError(
            _("%(client)s is not in a group of yours that offers adult mode.", client=request.form["client"])
        )
    with services().database.write() as connection:
        set_adult_mode(connection, who, chosen_end(school))
        record(connection, N_("Started adult mode"), who=who, group=group.name)
    return _say_what_holds(who)


@pages.post("/end")
@on_error(show)
def end() -> ResponseReturnValue:
    school = current_school()
    who = picked("client", school)
    if not g.account.may_act_on(group := group_of_pupil(who, school)):
        raise PoesiaError(_("%(client)s is not in one of your groups.", client=request.form["client"]))
    with services().database.write() as connection:
        for name in {who, *(school.people[who].clients if isinstance(who, int) else ())}:
            set_adult_mode(connection, name, None)
        record(connection, N_("Ended adult mode"), who=who, group=group)
    return _say_what_holds(who)


def _say_what_holds(who: Who) -> ResponseReturnValue:
    if services().gate.in_adult_mode(current_school().client_for(who)):
        return done(_("Adult mode is on for %(client)s.", client=pupil_name(who)), url_for(".show"))
    return done(_("Adult mode is off for %(client)s.", client=pupil_name(who)), url_for(".show"))


def _may_lift(group: Group) -> bool:
    return bool(g.account.is_administrator or (group.offers_adult_mode and g.account.may_act_on(group.name)))
