"""A group's categories: a switch and a few levels for each, beside the figures measured at that level."""

import json
from dataclasses import replace
from typing import Any, NamedTuple

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.categories import CATEGORIES, PORNOGRAPHY
from poesia.core.errors import PoesiaError
from poesia.core.policy import Policy
from poesia.core.school import Group
from poesia.decision.policy import policy_for
from poesia.store.groups import save_group
from poesia.webadmin.admin.groups import named_group
from poesia.webadmin.forms import chosen, done, on_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record
from poesia.webadmin.wording import category_name, number

COSTS = (0.5, 1, 1.5, 2, 3, 4, 6, 9, 19)
STEP = 3  # a level's cost is about this many times the one below
ON = 2  # the cost of a category that the group's age leaves off, once it is switched on

pages = administrators_only(Blueprint("strictness", __name__, url_prefix="/groups/strictness"))


class Level(NamedTuple):
    name: str
    cost: float
    value: str  # empty to follow the group's age
    is_chosen: bool


class Choice(NamedTuple):
    can_be_off: bool
    is_on: bool
    levels: list[Level]


@pages.get("")
def show() -> str:
    group, measured, listed = named_group(), _measured(), _listed_categories()
    usual = _usual_policy(group)
    return render_template(
        "admin/strictness.html",
        group=group,
        choices={name: _choice(name, group, usual, name in listed) for name in CATEGORIES},
        costs=COSTS,
        exact_costs=[("", _("As chosen above")), *((str(cost), number(cost)) for cost in COSTS)],
        figures={name: {row["cost"]: row for row in rows} for name, rows in measured["categories"].items()},
        measured_pages=measured["pages"],
        listed={
            name: bool(group.costs.get(name, usual.threshold(name) < 1))
            for name in listed
            if name not in CATEGORIES
        },
    )


@pages.post("")
@on_error(show)
def save() -> ResponseReturnValue:
    group, listed = named_group(), _listed_categories()
    usual = _usual_policy(group)
    costs = {
        name: cost
        for name in (*CATEGORIES, *listed, *group.costs)
        if (cost := _cost_in_form(name, group, _is_usually_on(name, usual, name in listed))) is not None
    }
    changed = [name for name in costs | dict(group.costs) if costs.get(name) != group.costs.get(name)]
    with services().database.write() as connection:
        save_group(connection, replace(group, costs=costs))
        if summary := ", ".join(f"{category_name(name)} ({_in_words(costs.get(name))})" for name in changed):
            record(connection, N_("Changed the categories"), summary, group=group.name)
    return done(_("Saved."), url_for(".show", group=group.name))


def _choice(category: str, group: Group, usual: Policy, is_listed: bool) -> Choice:
    """The levels stand around the default of the group's age."""
    default, own = usual.costs.get(category, 0), group.costs.get(category)
    is_usually_on, middle = _is_usually_on(category, usual, is_listed), default or ON
    lenient = min(COSTS, key=lambda cost: abs(cost - middle / STEP))
    strict = min(COSTS, key=lambda cost: abs(cost - middle * STEP))
    names = {own or middle: N_("Your own level"), lenient: N_("Lenient"), strict: N_("Strict")}
    names[middle] = N_("Recommended")
    if is_usually_on and not default:
        names[0] = N_("Listed sites only")
    now = own or (default if is_usually_on else middle)
    levels = [
        Level(name, cost, "" if cost == default and cost != own else f"{cost:g}", cost == now)
        for cost, name in sorted(names.items())
    ]
    return Choice(category != PORNOGRAPHY, is_usually_on if own is None else own > 0, levels)


def _is_usually_on(category: str, usual: Policy, is_listed: bool) -> bool:
    return usual.threshold(category) < 1 and (is_listed or category in usual.costs)


def _cost_in_form(category: str, group: Group, is_usually_on: bool) -> float | None:
    """None to follow the group's age. 0 never blocks, which no slip of the mouse should do to pornography."""
    own, can_be_off = group.costs.get(category), category != PORNOGRAPHY
    has_switch = can_be_off and category in request.form.getlist("switches")
    if has_switch and category not in request.form.getlist("on"):
        return 0 if is_usually_on or own == 0 else None
    if (field := f"cost:{category}") not in request.form:
        return (own or (None if is_usually_on else ON)) if has_switch else own
    offered = (*COSTS, own or ON, *[0] * can_be_off)
    values = ("", *(f"{cost:g}" for cost in offered))
    value = chosen(f"exact:{category}", values) or chosen(field, values)
    return float(value) if value else None


def _in_words(cost: float | None) -> str:
    return _("Recommended") if cost is None else f"{_('Cost')} {number(cost)}" if cost else _("Off")


def _usual_policy(group: Group) -> Policy:
    return policy_for(replace(group, costs={}), services().settings, current_school())


def _measured() -> Any:
    try:
        return json.loads((services().settings.models_dir / "text" / "costs.json").read_text("utf-8"))
    except FileNotFoundError:
        return {"pages": 0, "categories": {}}


def _listed_categories() -> list[str]:
    try:
        sources = services().lists.current().sources
    except PoesiaError:  # the warning above every page tells of it
        return []
    return sorted({category for source in sources.values() for category in source.entries})
