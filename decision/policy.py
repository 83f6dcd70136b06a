"""The costs that hold for a group."""

from functools import partial

from poesia.core.categories import CATEGORIES, Remedy
from poesia.core.policy import Policy
from poesia.core.school import Group, School
from poesia.core.settings import Settings
from poesia.decision.listed import blocks_listed
from poesia.decision.presets import PRESETS

NEAR_CERTAIN = 0.95


def policy_for(group: Group, settings: Settings, school: School) -> Policy:
    """The `cost` setting adjusts the gateway's own preset, not one that a group has chosen."""
    preset = group.preset or settings.preset
    costs = dict(PRESETS[preset].costs)
    for category, figure in () if group.preset else sorted(settings.cost):
        costs |= dict.fromkeys([category] if category else PRESETS[preset].costs, figure)
    return Policy({**costs, **group.costs}, partial(blocks_listed, preset), school.learned.values())


def on_an_allowed_site(policy: Policy) -> Policy:
    """Only near-certain harm stays out: a teacher has seen one page of the site, not all of them."""
    harms = (name for name, each in CATEGORIES.items() if each.costs and each.remedy is not Remedy.MASK)
    return Policy({name: min(1 / NEAR_CERTAIN - 1, policy.costs.get(name, 0)) for name in harms})
