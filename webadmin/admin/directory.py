"""The school's directory: how its last reading went, and reading it now."""

from flask import Blueprint, abort, render_template, url_for
from flask.typing import ResponseReturnValue

from poesia.store.directory import last_reading
from poesia.webadmin.forms import done, on_error
from poesia.webadmin.i18n import _
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only

MOST_ABSENT = 200

pages = administrators_only(Blueprint("directory", __name__, url_prefix="/directory"))


@pages.get("")
def show() -> str:
    school = current_school()
    with services().database.read() as connection:
        reading = last_reading(connection)
    absent = [school.people[number] for number in reading.absent if number in school.people]
    return render_template(
        "admin/directory.html",
        settings=services().settings,
        reading=reading,
        others={name: size for name, size in reading.other_groups.items() if name not in school.groups},
        absent=absent[:MOST_ABSENT],
        hidden=len(absent[MOST_ABSENT:]),
    )


@pages.post("")
@on_error(show)
def read_now() -> ResponseReturnValue:
    if not services().settings.ldap_url:
        abort(404)
    from poesia.directory.following import follow_directory  # its library is an extra

    if follow_directory(services().settings, services().database).problem:
        return show(), 502
    return done(_("The directory has been read."), url_for(".show"))
