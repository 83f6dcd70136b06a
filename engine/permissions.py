"""The rule that holds for a visit, counting a permission inherited from an allowed page: by its styles,
pictures and video, by its frames, and by the address that it redirects to."""

import mimetypes
import re
import time
from collections.abc import Callable, Iterator
from dataclasses import replace
from typing import NamedTuple
from urllib.parse import urlsplit

from poesia.cache.opening import Cache
from poesia.core.address import host_of, page_of, sites_with_www, without_query
from poesia.core.messages import Visit
from poesia.core.mirrors import behind_mirror
from poesia.core.rule import EVERY_SITE, Rule
from poesia.core.school import Group, School
from poesia.decision.rules import for_page, rules_on_site, strongest
from poesia.engine.inheritance import Inheritance, Note, PageNotes, Reach, spelt

# What a page shows or runs but cannot read, so that it is of no use for getting at another site.
PASSIVE = {"style", "script", "font", "image", "video", "audio", "track"}
IMPORTS = {Note.STYLE: {"style", "font", "image"}, Note.SCRIPT: {"script"}}
# Frames that a page's script makes, so that its markup does not name them.
PLAYER = re.compile(
    r"((www\.)?youtube(-nocookie)?\.com/embed|player\.vimeo\.com/video|geo\.dailymotion\.com/player)[/.]"
)


class Ruling(NamedTuple):
    rule: Rule | None = None
    inherited: Inheritance | None = None  # set if the rule is another page's
    is_part: bool = False  # of that page, as it claims

    @property
    def lifts_filter(self) -> bool:
        """Otherwise a rule that allows only opens the way, and the filter judges as usual."""
        return bool(self.rule and self.rule.allows and self.passes_on.reach > Reach.DENIALS)

    @property
    def passes_on(self) -> Inheritance:
        assert self.rule
        return self.inherited or Inheritance(
            self.rule.id, Reach.DENIALS if self.rule.in_lesson else Reach.WHOLE
        )


class Permissions:
    def __init__(self, visit: Visit, group: Group, school: School, cache: Cache) -> None:
        self._visit, self._group, self._school = visit, group, school
        self._notes, self._now = PageNotes(cache, visit.client), time.time()
        self._host, self._purpose = host_of(visit.url), _purpose(visit)
        self._here = self._on_site(visit.url)
        self._rules = _through_mirror(visit.url, for_page(self._here, visit.url), self._on_page)
        self._own = strongest(self._rules)

    def ruling(self, is_new: bool) -> Ruling:
        """Only a new visit changes which page counts as open: a second look at an old one must not."""
        if self._visit.method == "CONNECT":  # a tunnel leads to every page of the site
            return Ruling(strongest(rule for rule in self._rules if not (rule.page and rule.allows)))
        if not self._school.permissions:
            return Ruling(self._own)
        is_page = not self._visit.is_page_part and self._purpose not in PASSIVE
        found = next(filter(None, self._as_page() if is_page else self._as_part()), Ruling(self._own))
        if is_new and is_page:
            self._note_page(found)
        elif is_new and found.inherited:
            self._note_part(found)
        return found

    def covers_redirect(self, found: Ruling) -> bool:
        """Whether a redirect from here keeps the permission. On an allowed site, a pupil could choose where
        some address leads, so only its home page and the pages that were asked for count."""
        if not found.rule or self._visit.method != "GET":
            return False
        if found.inherited or found.rule.page:
            return True
        entries = {rule.entry for rule in self._here if rule.batch == found.rule.batch}
        is_same_host = self._host.removeprefix("www.") == found.rule.site.removeprefix("www.")
        return is_same_host and page_of(self._visit.url) in {"/", *entries}

    def _as_page(self) -> Iterator[Ruling | None]:
        place, headers = spelt(self._visit.url), self._visit.headers
        if self._visit.method == "GET":
            yield self._past_shared_denials(self._noted(Note.REDIRECT, place))
        if "sec-fetch-dest" not in headers and "text/html" not in headers.get("accept", "text/html"):
            yield self._past_older_denials(self._noted(Note.PART, place))
        # Over plain HTTP a browser does not say that it is a frame. No frame passes a denial by name.
        if (self._visit.is_frame or "sec-fetch-dest" not in headers) and not self._named_denials():
            parent = self._noted(Note.FRAME, place)
            if not parent and self._visit.is_frame and PLAYER.match(place):
                parent = next(filter(None, map(self._of_referrer, self._referrers())), None)
            # A teacher has seen the frames of one page. On a whole site, anybody may have put any there.
            if parent and parent.rule:
                yield self._past_shared_denials(
                    _within(parent, Reach.SITE if parent.rule.page else Reach.DENIALS)
                )

    def _as_part(self) -> Iterator[Ruling | None]:
        for page in (referrers := self._referrers()):
            yield self._past_older_denials(self._of_referrer(page))
            # Across sites a browser names only the origin.
            place = spelt(page) if _names_a_page(page) else host_of(page)
            yield self._past_shared_denials(self._noted(Note.PAGE, place), is_part=True)
            for note in (note for note, imports in IMPORTS.items() if self._purpose in imports):
                yield self._past_older_denials(self._noted(note, place))
        if not referrers and self._visit.headers.get("sec-fetch-site") != "none":
            yield self._past_older_denials(self._noted(Note.PART, spelt(self._visit.url)))
            if self._purpose in PASSIVE:
                parent = self._noted(Note.LOADING) or self._noted(Note.SERVES_PARTS, self._host)
                yield self._past_shared_denials(parent and _within(parent, Reach.DENIALS), is_part=True)

    def _referrers(self) -> list[str]:
        """A font's referrer is its style sheet, which may be on another host; its origin is the page's."""
        headers = self._visit.headers
        named = list(filter(host_of, dict.fromkeys([self._visit.referrer, headers.get("origin", "")])))
        is_own = not named and headers.get("sec-fetch-site") == "same-origin"
        return [f"//{urlsplit(self._visit.url).netloc}/"] if is_own else named

    def _of_referrer(self, page: str) -> Ruling | None:
        parent = strongest(_through_mirror(page, self._on_referrer(page), self._on_referrer))
        # To allow a mirror does not allow what it shows, even as a part of the mirror's own page.
        if (
            not parent
            or not parent.allows
            or (not parent.page and parent in self._here and parent not in self._rules)
        ):
            return None
        return Ruling(parent, Ruling(parent).passes_on)

    def _noted(self, note: Note, place: str = "") -> Ruling | None:
        """The note's rule, for as long as its own page is still open to this client."""
        inherited = self._notes.get(note, place)
        rule = self._school.permissions.get(inherited.rule_id) if inherited else None
        if not inherited or not rule or rule not in (present := self._on_page(rule.url)):
            return None
        holding = strongest(present)
        return _within(Ruling(rule, inherited), inherited.reach) if holding and holding.allows else None

    def _past_older_denials(self, parent: Ruling | None) -> Ruling | None:
        """For what is surely a part of the page. Whoever denies another site by name since then means it."""
        own = self._own
        if not parent or not (rule := parent.rule) or (own and (own.id == rule.id or own.trusted)):
            return None
        if own and own.allows and not parent.lifts_filter:
            return None
        if any(each.site != rule.site and each.created > rule.created for each in self._named_denials()):
            return None
        if own and own.site != EVERY_SITE and strongest((own, self._school.permissions[rule.id])) is own:
            return None
        return parent._replace(is_part=True)

    def _past_shared_denials(self, parent: Ruling | None, is_part: bool = False) -> Ruling | None:
        """It passes only the denials that the permission overrules on its own page too."""
        if not parent or not parent.rule:
            return None
        if (own := self._own) and own.allows:
            adds_nothing = own.trusted or own.page or not (parent.rule.page and parent.lifts_filter)
            return None if adds_nothing else parent._replace(is_part=is_part)
        shared = self._on_page(self._school.permissions[parent.rule.id].url)
        return (
            parent._replace(is_part=is_part)
            if all(each in shared for each in self._named_denials())
            else None
        )

    def _named_denials(self) -> list[Rule]:
        return [rule for rule in self._rules if not rule.allows and rule.site != EVERY_SITE]

    def _note_page(self, found: Ruling) -> None:
        """A frame leaves the page around it open, but may itself be an allowed page."""
        passed_on = found.passes_on if found.rule and found.rule.allows else None
        if found.is_part or (not passed_on and (self._visit.is_frame or self._purpose != "document")):
            return
        if not self._visit.is_frame or (self._own and self._own.page and self._own.allows):
            self._notes.set(Note.OPEN_PAGE, self._host, passed_on if self._own and self._own.page else None)
        if passed_on or not found.rule:  # a denied page loads nothing, and over plain HTTP may be a frame
            self._notes.set(Note.LOADING, "", passed_on)
        self._notes.set(Note.PAGE, self._host, found.inherited)
        if found.inherited:
            self._notes.set(Note.PAGE, spelt(self._visit.url), found.inherited)

    def _note_part(self, found: Ruling) -> None:
        assert found.rule and found.inherited
        if not self._referrers() and self._notes.get(Note.SERVES_PARTS, self._host) != found.inherited:
            self._notes.set(Note.SERVES_PARTS, self._host, found.inherited)
        if self._purpose in IMPORTS:
            self._notes.set(note := Note(self._purpose), spelt(self._visit.url), found.inherited)
            if found.rule.site not in sites_with_www(self._host):
                self._notes.set(note, self._host, _within(found, Reach.SITE).inherited)

    def _on_site(self, url: str) -> list[Rule]:
        return rules_on_site(url, self._visit.client, self._group, self._school, self._now)

    def _on_page(self, url: str) -> list[Rule]:
        return for_page(self._on_site(url), url)

    def _on_referrer(self, page: str) -> list[Rule]:
        on_site = self._on_site(page)
        is_named = _names_a_page(page) and not urlsplit(page).path.endswith((".css", ".js"))
        if is_named or not any(rule.page for rule in on_site):
            return for_page(on_site, page)
        opened = self._notes.get(Note.OPEN_PAGE, host_of(page))
        return [rule for rule in on_site if not rule.page or (opened and rule.id == opened.rule_id)]


def _within(parent: Ruling, most: Reach) -> Ruling:
    """The same ruling, with its reach cut down to `most`."""
    assert parent.rule
    inherited = parent.passes_on._replace(reach=min(parent.passes_on.reach, most))
    rule = parent.rule if inherited.reach is Reach.WHOLE else replace(parent.rule, page="", trusted=False)
    return parent._replace(rule=rule, inherited=inherited)


def _purpose(visit: Visit) -> str:
    """As `Sec-Fetch-Dest` names it. Browsers send that only over HTTPS, so over HTTP it is guessed."""
    if said := visit.headers.get("sec-fetch-dest"):
        return "document" if visit.headers.get("sec-fetch-mode") == "navigate" and said == "empty" else said
    accepted = visit.headers.get("accept", "text/html")
    if "text/html" in accepted:
        return "document"
    if not visit.url.startswith("http:"):
        return "empty"
    media_type = accepted if accepted != "*/*" else mimetypes.guess_type(without_query(visit.url))[0] or ""
    if media_type.startswith(("text/css", "text/javascript")):
        return "style" if media_type.startswith("text/css") else "script"
    return family if (family := media_type.partition("/")[0]) in PASSIVE else "empty"


def _names_a_page(referrer: str) -> bool:
    parts = urlsplit(referrer)
    return bool(parts.path.strip("/") or parts.query)


def _through_mirror(url: str, rules: list[Rule], rules_for: Callable[[str], list[Rule]]) -> list[Rule]:
    """To allow a translator or an archive is not to allow all that it can show, nor the other way round."""
    if (behind := behind_mirror(url)) == url:
        return rules
    by_name = strongest(rule for rule in rules if rule.site != EVERY_SITE)
    if by_name and not by_name.allows:
        return [rule for rule in rules + rules_for(behind) if not rule.allows]
    return [rule for rule in rules if rule.page or not rule.allows] + rules_for(behind)
