"""A reader's digests as an Atom feed.

Feeds get shared, so it names none of their interests and holds no link that could change anything.
"""

import uuid
from collections.abc import Sequence
from datetime import UTC, datetime
from xml.etree.ElementTree import Element, SubElement, tostring

from poesia.digest.links import Door, Links
from poesia.store.digest_issues import Issue, Item
from poesia.webadmin.i18n import _


def atom_feed(links: Links, issues: Sequence[Issue], items: Sequence[Item]) -> bytes:
    made = {issue.day: issue.made for issue in issues}
    feed = Element("feed", xmlns="http://www.w3.org/2005/Atom")
    _describe(feed, links.reader.link_key, _("Your news digest"), max(made.values(), default=0), "POESIA")
    SubElement(feed, "link", rel="self", href=links.to(Door.FEED))
    latest_first = sorted(
        (item for item in items if item.day in made), key=lambda item: item.day, reverse=True
    )
    for item in latest_first:
        entry = SubElement(feed, "entry")
        _describe(entry, item.url, item.title, made[item.day], item.author or item.source)
        if item.published:
            SubElement(entry, "published").text = f"{item.published}T12:00:00+00:00"
        SubElement(entry, "link", href=item.url)
        SubElement(entry, "summary", type="text").text = f"{item.summary}\n\n{item.source}"
    written: bytes = tostring(feed, "utf-8", xml_declaration=True)
    return written


def _describe(element: Element, identity: str, title: str, updated: float, author: str) -> None:
    SubElement(element, "id").text = uuid.uuid5(uuid.NAMESPACE_URL, identity).urn
    SubElement(element, "title", type="text").text = title
    SubElement(element, "updated").text = datetime.fromtimestamp(updated, UTC).isoformat(timespec="seconds")
    SubElement(SubElement(element, "author"), "name").text = author
