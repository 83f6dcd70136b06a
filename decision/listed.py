"""Which categories of the lists each age is kept from."""

from poesia.core.categories import CATEGORIES

_ALWAYS = ("pornography", "malware", "phishing", "stalkerware", "cryptojacking")
_PUPILS = ("dangerous-material", "dating", "ddos", "piracy")
_CHILDREN = ("chat", "hacking", "lingerie", "mixed-adult", "sects", "social-networks")
_JUDGED = tuple(name for name, category in CATEGORIES.items() if category.costs and name not in _ALWAYS)
LISTED: dict[str, tuple[str, ...]] = {
    "primary": (*_ALWAYS, *_JUDGED, *_PUPILS, *_CHILDREN),
    "secondary": (*_ALWAYS, *_JUDGED, *_PUPILS),
    "adult": _ALWAYS,
}
PRESET_CATEGORIES = frozenset(category for categories in LISTED.values() for category in categories)


def blocks_listed(preset: str, category: str) -> bool:
    """A category that no preset names is the school's own, imported in order to be blocked."""
    return category in LISTED[preset] or category not in PRESET_CATEGORIES


def is_dangerous(category: str) -> bool:
    return category in _ALWAYS
