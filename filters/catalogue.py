"""Every filter, in running order. Named, not imported: the proxy's process needs no worker's libraries."""

import pkgutil
from collections.abc import Iterable

from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.filters.base import Filter

ADDRESS_FILTERS = {
    "lists": "category_lists:CategoryLists",
    "address": "address:Address",
}
CONTENT_FILTERS = {
    "self-label": "self_label:SelfLabel",
    "script": "script:Script",
    "links": "links:Links",
    "language": "language:Language",
    "light-text": "light_text:LightText",
    "heavy-text": "heavy_text:HeavyText",
    "light-image": "light_image:LightImage",
    "heavy-image": "heavy_image:HeavyImage",
    "subject": "subject:SubjectFilter",
    "segments": "segments:Segments",
    "concern": "concern:Concern",
}
CATALOGUE = ADDRESS_FILTERS | CONTENT_FILTERS
INDISPENSABLE = "light-text"


def chosen(settings: Settings) -> list[str]:
    optional = [name for name in CATALOGUE if name != INDISPENSABLE]
    for name in settings.skip_filter:
        if name not in optional:
            raise PoesiaError(f"skip-filter cannot be {name!r}: choose from {', '.join(optional)}")
    return [name for name in CATALOGUE if name not in settings.skip_filter]


def load(names: Iterable[str], settings: Settings) -> list[Filter]:
    return [_load(name, settings) for name in names if name not in settings.skip_filter]


def _load(name: str, settings: Settings) -> Filter:
    try:
        loaded: Filter = pkgutil.resolve_name(f"poesia.filters.{CATALOGUE[name]}")(settings)
    except Exception as error:
        raise PoesiaError(f"The {name} filter cannot be loaded: {error}") from error
    return loaded
