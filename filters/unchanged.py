"""Tells what must never be changed on its way: documents in editors, code and packages."""

import re
import tomllib
from pathlib import Path

from poesia.core.address import host_of, parent_sites
from poesia.core.content import Content, Kind
from poesia.core.messages import Reply, Visit

_TABLE = tomllib.loads(Path(__file__).with_suffix(".toml").read_text("utf-8"))
SITES = frozenset(_TABLE["sites"])
ADDRESSES, PROGRAMS, TYPES = (re.compile(_TABLE[name]) for name in ("addresses", "programs", "types"))
MARKS = re.compile(_TABLE["marks"].encode())


def must_stay_unchanged(visit: Visit, reply: Reply) -> bool:
    return bool(
        reply.is_attachment
        or visit.method in ("PUT", "PATCH")
        or TYPES.search(reply.media_type)
        or PROGRAMS.match(visit.headers.get("user-agent", ""))
        or _is_an_editors(visit.url)
        or (visit.is_page_part and _is_an_editors(visit.referrer))
    )


def is_a_pupils_file(visit: Visit, content: Content) -> bool:
    if content.kind is Kind.TEXT:
        return visit.is_page_part
    return content.kind is Kind.DATA and bool(MARKS.search(content.body))


def _is_an_editors(url: str) -> bool:
    return not SITES.isdisjoint(parent_sites(host_of(url))) or bool(
        ADDRESSES.search("/" + url.split("/", 3)[-1])
    )
