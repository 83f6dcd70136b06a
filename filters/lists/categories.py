"""The names of list categories."""

import re

from poesia.core.categories import CATEGORIES
from poesia.core.errors import PoesiaError

# UT1's folders, and other names that lists use. Any other name stands for itself.
ENGLISH = {
    **{alias: name for name, category in CATEGORIES.items() for alias in category.lists},
    "associations-religieuses": "religion",
    "publicite": "advertising",
    "ads": "advertising",
    "reaffected": "changed-owner",
    "sect": "sects",
    # These two hold the search engines, so they must not join "proxies".
    "strict-redirector": "proxies-and-search-engines",
    "strong-redirector": "proxies-and-search-terms",
    "tricheur": "cheating",
    "tricheur-pix": "cheating-pix",
    "warez": "piracy",
}
# White lists even where their `usage` file has been lost.
WHITE = {
    *("child", "cleaning", "educational-games", "examen-pix", "exceptions-liste-bu", "liste-blanche"),
    *("liste-bu", "sexual-education", "update"),
}
# UT1 marks France's licensed betting sites white, for those who block only the unlicensed ones.
NEVER_WHITE = {"arjel"}
# UT1's `chat` holds Microsoft Teams and the hosts that Microsoft 365 signs in and loads from.
NOT_CHAT = {
    *("teams.microsoft.com", "teams.cloud.microsoft", "teams.office.com", "teams.cdn.office.net", "lync.com"),
    *("skype.com", "skype.net", "skypeassets.com", "skypeassets.net", "trouter.io"),
    *("msauth.net", "msftauth.net", "msecnd.net", "msedge.net"),
    *("microsoftonline.com", "office.com", "office.net", "sharepoint.com"),
}


def plain_name(text: str) -> str:
    return re.sub(r"[\W_]+", "-", text.lower()).strip("-")[:60]


def category_named(text: str) -> str:
    if not (name := plain_name(text)):
        raise PoesiaError(f"{text!r} cannot name a category: use letters and digits")
    return ENGLISH.get(name, name)
