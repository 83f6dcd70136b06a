"""The languages that the text filters read. Those of the screens are in `webadmin/i18n.py`."""

from typing import NamedTuple


class Language(NamedTuple):
    stemmer: str  # Snowball's name for it
    is_supported: bool = True  # else it has some training text, and no promise is made of it


# The light model is trusted in these. A page in any other always gets the heavy one.
READ = {
    "en": Language("english"),
    "es": Language("spanish"),
    "it": Language("italian"),
    "fr": Language("french"),
    "de": Language("german", is_supported=False),
    "pt": Language("portuguese", is_supported=False),
}
SUPPORTED = tuple(code for code, language in READ.items() if language.is_supported)
