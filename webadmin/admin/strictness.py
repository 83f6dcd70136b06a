"""A group's categories: what a miss costs in each, beside the figures measured at that cost."""

import json
from dataclasses import replace
from typing import Any

from flask import Blueprint, render_template, request, url_for
from flask.typing import ResponseReturnValue

from poesia.core.categories import CATEGORIES, PORNOGRAPHY
from poesia.core.errors import PoesiaError
from poesia.decision.policy import policy_for
from poesia.store.groups import save_group
from poesia.webadmin.admin.groups import named_group
from poesia.webadmin.forms import chosen, done, on_error
from poesia.webadmin.i18n import N_, _
from poesia.webadmin.services import current_school, services
from poesia.webadmin.staff import administrators_only, record

COSTS = (0.5, 1, 1.5, 2, 3, 4, 6, 9, 19)

pages = administrators_only(Blueprint("strictness", __name__, url_prefix="/groups/strictness"))


@pages.get("")
def show() -> str:
    group, measured = named_group(), _measured()
    return render_template(
        "admin/strictness.html",
        group=group,
        usual=policy_for(replace(group, costs={}), services().settings, current_school()),
        positions={category: _positions(category) for category in CATEGORIES},
        figures={name: {row["cost"]: row for row in rows} for name, rows in measured["categories"].items()},
        measured_pages=measured["pages"],
        listed=_listed_categories(),
    )


@pages.post("")
@on_error(show)
def save() -> ResponseReturnValue:
    group = named_group()
    costs = dict(group.costs)
    for category in (*CATEGORIES, *_listed_categories()):
        if (field := f"cost:{category}") in request.form:
            costs.pop(category, None)
            if cost := chosen(field, ("", *map(str, _positions(category)))):
                costs[category] = float(cost)
    with services().database.write() as connection:
        save_group(connection, replace(group, costs=costs))
        summary = ", ".join(f"{category}={cost:g}" for category, cost in costs.items())
        record(connection, N_("Changed the categories"), summary, group=group.name)
    return done(_("Saved."), url_for(".show", group=group.name))


def _positions(category: str) -> tuple[float, ...]:
    """0 never blocks, which no slip of the mouse should do to pornography."""
    return COSTS if category == PORNOGRAPHY else (0, *COSTS)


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
    return sorted({category for source in sources.values() for category in source.entries} - set(CATEGORIES))
