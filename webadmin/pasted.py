"""Finding the sites and pages in whatever was pasted: an address, a mail, cells from a spreadsheet."""

import ipaddress
import re
from collections.abc import Iterator
from typing import NamedTuple

from poesia.core.address import is_ip
from poesia.core.errors import PoesiaError
from poesia.core.rule import SCHEME, site_and_page
from poesia.webadmin.forms import one_line, shortened
from poesia.webadmin.i18n import _

MOST_ADDRESSES = 2000
LONGEST_ADDRESS = 2000
BETWEEN_WORDS = re.compile(r"""[\s"<>“”«»|^]+|\]\(|[,;]+(?=https?://|www\.)""", re.IGNORECASE)
HAS_PATH = re.compile(r"(\w+://)?[^/,;]+/(?![/,;])")
BETWEEN_CELLS = (";", ",(?!_|%20)")  # no cell starts as the end of Paris,_Texas does
ABBREVIATION = re.compile(r"(\.[A-Z]|_(Jr|Sr|Inc|Ltd|Co))$")
NAMED_SITE = re.compile(r".+\.([a-z]{2,}|xn--[a-z0-9-]+)")
HOSTS_FILE = re.compile(r"^(0\.0\.0\.0|127\.0\.0\.1)[ \t]+(?=\S+\.\S+$)")


class Pasted(NamedTuple):
    places: list[tuple[str, str]]  # site and page, each once
    skipped: list[str]  # lines with no address


def read_pasted(text: str) -> Pasted:
    """An address with a path names one page. A home page stands for its site."""
    places: dict[tuple[str, str], None] = {}
    skipped = []
    for line in _lines(text):
        found = list(filter(None, map(_place, _words(HOSTS_FILE.sub("", line)))))
        places |= dict.fromkeys(found)
        skipped += [] if found else [line]
        if len(places) > MOST_ADDRESSES:
            raise PoesiaError(
                _("That is more than %(most)s addresses. Import it as a category list.", most=MOST_ADDRESSES)
            )
    if not places:
        raise PoesiaError(
            _("No address was found. Write a site such as example.org, or paste a page's address.")
        )
    return Pasted(list(places), skipped)


def skipped_lines(pasted: Pasted) -> str:
    """To follow a message of success."""
    if not pasted.skipped:
        return ""
    first = ", ".join(f"“{shortened(line, 30)}”" for line in pasted.skipped[:3])
    return "\n" + _("Lines with no address: %(count)s (%(first)s)", count=len(pasted.skipped), first=first)


def _lines(text: str) -> list[str]:
    """An address may hold commas, so they divide cells only if most lines have one, and fewer a tab."""
    lines = [line for line in text.splitlines() if line.strip()]
    least = max(1, len(lines) / 2, sum("\t" in line for line in lines))
    for delimiter in BETWEEN_CELLS:
        if sum(bool(re.search(delimiter, line)) for line in lines) > least:
            lines = [re.sub(f'"([^"]*)"|{delimiter}', r" \1 ", line) for line in lines]
            break
    return list(filter(None, map(one_line, lines)))


def _words(line: str) -> Iterator[str]:
    for word in BETWEEN_WORDS.split(line):
        for part in [word] if HAS_PATH.match(word) else re.split("[,;]", word):
            bare = part[: LONGEST_ADDRESS + 2].lstrip("('‘•").rstrip(".,;:!?'’")
            if HAS_PATH.match(bare) and ABBREVIATION.search(bare) and f"{bare}." in part:
                bare += "."
            yield bare[:-1] if bare.endswith(")") and bare.count(")") > bare.count("(") else bare


def _place(word: str) -> tuple[str, str] | None:
    authority = SCHEME.sub("", word, 1).partition("/")[0]
    if "@" in authority or len(word) > LONGEST_ADDRESS:
        return None
    try:
        site, page = site_and_page(word)
        if is_ip(site):  # written in full, so that a mark of 7.5 or a date is not taken for one
            ipaddress.ip_address(site if ":" in site else authority.partition(":")[0])
        elif not NAMED_SITE.fullmatch(site) and not word.startswith(("*.", "http://", "https://")):
            return None
    except (PoesiaError, ValueError):
        return None
    return site, "" if page == "/" else page
