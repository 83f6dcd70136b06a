"""Groups, and the school's time zone."""

import ipaddress
import re
import time
from collections import Counter
from collections.abc import Iterator
from dataclasses import replace
from functools import cache
from typing import cast
from zoneinfo import available_timezones

from flask import Blueprint, abort, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.errors import PoesiaError
from poesia.core.school import YOUTUBE_LEVELS, Group, YouTubeLevel
from poesia.core.settings import AGES, Network, network
from poesia.decision.overlaps import overruled_by
from poesia.decision.rules import NO_GROUP
from poesia.store.clock import set_time_zone
from poesia.store.groups import all_groups, remove_group, rename_group, save_group
from poesia.webadmin.forms import chosen, done, on_error, shortened, typed
from poesia.webadmin.i18n import N_, _, ngettext
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record
from poesia.webadmin.wording import age_name

MOST_GROUPS = 500
MOST_RANGES = 100  # of one group

pages = administrators_only(Blueprint("groups", __name__, url_prefix="/groups"))


@cache
def time_zones() -> list[str]:
    return sorted(name for name in available_timezones() if "/" in name or name == "UTC")


def named_group() -> Group:
    """By the query's `group`, since a name may hold anything, or nothing."""
    return current_school().groups.get(request.args.get("group", "")) or abort(404)


@pages.get("")
def show() -> str:
    school = current_school()
    sizes, preset = Counter(person.group for person in school.people.values()), services().settings.preset
    return render_template("admin/groups.html", school=school, sizes=sizes, zones=time_zones(), preset=preset)


@pages.get("/new")
def new() -> str:
    return render_template("admin/group.html", group=Group(), is_new=True, preset=services().settings.preset)


@pages.get("/edit")
def edit() -> str:
    group = named_group()
    school, own = current_school(), group.name or NO_GROUP
    scheduled = [
        # One for the whole school may be overruled for this group alone.
        (rule, overruled_by(replace(rule, group=own), school, time.time()))
        for rule in school.rules
        if rule.schedule and (rule.group == own or not (rule.group or rule.who))
    ]
    return render_template(
        "admin/group.html", group=group, scheduled=scheduled, preset=services().settings.preset
    )


@pages.post("/new")
@on_error(new)
def create() -> ResponseReturnValue:
    return _save(Group(typed("name")), old_name=None)


@pages.post("/edit")
@on_error(edit)
def change() -> ResponseReturnValue:
    group = named_group()
    name = typed("name") if group.name and "name" in request.form else group.name
    return _save(replace(group, name=name), group.name)


@pages.post("/remove")
@on_error(show)
def remove() -> ResponseReturnValue:
    name = named_group().name or abort(404)
    with services().database.write() as connection:
        remove_group(connection, name)
        record(connection, N_("Removed a group"), group=name)
    return done(_("Removed: %(name)s", name=name), url_for(".show"))


@pages.post("/age")
@on_error(show)
def set_age() -> ResponseReturnValue:
    preset, names = chosen("preset", AGES), set(request.form.getlist("groups"))
    with services().database.write() as connection:
        if not (groups := [group for group in all_groups(connection).values() if group.name in names]):
            raise PoesiaError(_("Tick at least one group."))
        for group in groups:
            save_group(connection, replace(group, preset=preset))
            record(connection, N_("Changed a group"), age_name(preset), group=group.name)
    said = ngettext(
        "%(num)s group now has the age “%(age)s”.",
        "%(num)s groups now have the age “%(age)s”.",
        len(groups),
        age=age_name(preset),
    )
    return done(said, url_for(".show"))


@pages.post("/time-zone")
@on_error(show)
def choose_time_zone() -> ResponseReturnValue:
    zone = chosen("zone", time_zones())
    with services().database.write() as connection:
        set_time_zone(connection, zone)
        record(connection, N_("Set the time zone"), zone)
    return done(_("Saved."), url_for(".show"))


def read_ranges(text: str) -> tuple[Network, ...]:
    items = re.findall(r"[^\s,;]+", re.sub(r"(?<=\S) ?([-–/]) ?", r"\1", " ".join(text.split())))
    ranges = tuple(dict.fromkeys(each for item in items[: MOST_RANGES + 1] for each in _ranges(item)))
    if max(len(items), len(ranges)) > MOST_RANGES:
        raise PoesiaError(
            _("A group can have %(most)s ranges. Import single devices from a file.", most=MOST_RANGES)
        )
    return ranges


def _ranges(item: str) -> Iterator[Network]:
    try:
        if len(ends := re.split("[-–]", item)) == 2:
            yield from ipaddress.summarize_address_range(*map(ipaddress.ip_address, ends))
        else:
            yield network(item)
    except (TypeError, ValueError) as error:
        message = _(
            "“%(text)s” is not a range, such as 10.1.0.0/24 or 10.1.0.10-10.1.0.40.", text=shortened(item)
        )
        raise PoesiaError(message) from error


def _save(group: Group, old_name: str | None) -> ResponseReturnValue:
    group = replace(
        group,
        preset=chosen("preset", ("", *AGES)),
        safe_search=chosen("safe_search", ("on", "off")) == "on",
        youtube=cast(YouTubeLevel, chosen("youtube", (group.youtube, *YOUTUBE_LEVELS))),
        networks=read_ranges(request.form.get("networks", "")) if group.name else (),
        cleans=request.form.get("harmful_parts") != "block",
        offers_adult_mode="offers_adult_mode" in request.form,
    )
    with services().database.write() as connection:
        others = [other for other in all_groups(connection).values() if other.name != old_name]
        for other in others:
            if other.name.casefold() == group.name.casefold():
                raise PoesiaError(_("Give a name that is not in use."))
            if shared := set(other.networks) & set(group.networks):
                raise PoesiaError(
                    _("%(range)s already belongs to %(group)s.", range=shared.pop(), group=other.name)
                )
        require_room(len(others) + 1)
        if old_name and old_name != group.name:
            rename_group(connection, old_name, group.name)
            record(connection, N_("Renamed a group"), old_name, group=group.name)
        save_group(connection, group)
        record(
            connection, N_("Made a group") if old_name is None else N_("Changed a group"), group=group.name
        )
    return done(_("Saved."), url_for(".show"))


def require_room(groups: int) -> None:
    if groups > MOST_GROUPS:
        raise PoesiaError(_("A school can have %(most)s groups.", most=MOST_GROUPS))
