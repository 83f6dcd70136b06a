"""What a miss costs, in wrong blocks, for each age."""

from poesia.core.categories import CATEGORIES
from poesia.core.policy import Policy

PRESETS = {
    age: Policy({name: category.costs[age] for name, category in CATEGORIES.items() if category.costs})
    for age in ("primary", "secondary", "adult")
}
