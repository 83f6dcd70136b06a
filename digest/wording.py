"""Profiles and reasons in the reader's words, for the mail and the pages alike."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from datetime import date

from babel.dates import format_date, get_day_names

from poesia.digest.profile import Compound, Profile
from poesia.models.topics.taxonomy import TOP_LEVEL, TOPICS
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import N_, _, language, locale

WEIGHT_NAMES = (N_("not at all"), N_("a little"), N_("fairly"), N_("a lot"))
KIND_NAMES = {"sources": N_("Sources"), "topics": N_("Topics"), "keywords": N_("Keywords")}
IGNORED = N_("ignored")  # a kind of interest with no weight
VOTE_NAMES = {1: N_("More like this"), -1: N_("Less like this"), 0: N_("No opinion")}
# IPTC's own names are too long for a heading, and for a child.
SECTION_NAMES = {
    "15000000": N_("Sport"),
    "13000000": N_("Science and technology"),
    "06000000": N_("Nature and climate"),
    "01000000": N_("Arts, film and music"),
    "10000000": N_("Hobbies and travel"),
    "08000000": N_("People"),
    "05000000": N_("School"),
    "07000000": N_("Health"),
    "17000000": N_("Weather"),
    "14000000": N_("Society"),
    "11000000": N_("Politics"),
    "04000000": N_("Money and business"),
    "09000000": N_("Work"),
    "12000000": N_("Religion"),
    "03000000": N_("Disasters"),
    "02000000": N_("Crime and justice"),
    "16000000": N_("War and conflict"),
}
# A poll's problem is kept as the command prints it, for the technician. The first match explains it.
PROBLEMS = {
    "blocks its address": N_("The filter blocks its address for these readers."),
    "not a public address": N_("It is not on the public internet."),
    "status 40[13]": N_("The site refuses to let it be read."),
    "status 4(04|10)": N_("There is nothing at this address."),
    "answers with status|it redirects": N_("The site answers with an error."),
    "takes more than|[Tt]ime(d out|out)": N_("The site takes too long to answer."),
    "larger than": N_("It is too large."),
    "certificate": N_("The site's certificate is not trusted."),
    "cannot be fetched": N_("The site cannot be reached."),
    "": N_("It is neither a feed nor a page of headlines."),
}


def topic_name(topic: str) -> str:
    names = TOPICS[topic].names
    return _(SECTION_NAMES[topic]) if topic in SECTION_NAMES else names.get(language(), names["en"])


def problem(kept: str) -> str:
    return _(next(words for pattern, words in PROBLEMS.items() if re.search(pattern, kept)))


def sections(items: Sequence[Item]) -> dict[str, list[Item]]:
    """By heading, in the order of their best stories."""
    found = defaultdict(list)
    for item in items:
        likely = [topic for topic in TOP_LEVEL if topic in item.topics]
        found[topic_name(max(likely, key=item.topics.__getitem__)) if likely else _("More news")].append(item)
    return found


def compound_name(compound: Compound) -> str:
    joint = f" {_('AND') if compound.needs_all else _('OR')} "
    wanted = joint.join(map(topic_name, compound.wanted))
    return ", ".join(
        filter(None, [wanted, *(f"{_('NOT')} {topic_name(each)}" for each in compound.unwanted)])
    )


def date_name(day: str) -> str:
    return format_date(date.fromisoformat(day), "long", locale())


def day_name(day: str) -> str:
    return format_date(date.fromisoformat(day), "full", locale())


def weekday_name(weekday: int) -> str:
    return str(get_day_names("wide", "stand-alone", locale())[weekday])


def byline(item: Item) -> str:
    return " · ".join(filter(None, [item.source, item.author, item.published and date_name(item.published)]))


def why(item: Item) -> str:
    reasons = "; ".join(_reason(*reason) for reason in item.reasons) or _("recent news from your sources")
    return _("Relevance %(relevance)s/100. Chosen for: %(why)s", relevance=item.relevance, why=reasons)


def _reason(kind: str, which: object) -> str:
    match kind, which:
        case "topic", str(topic):
            return _("your topic “%(topic)s”", topic=topic_name(topic))
        case "compound", dict(compound):
            return _("your topic “%(topic)s”", topic=compound_name(Compound(**compound)))
        case "keyword", str(keyword):
            return _("your keyword “%(keyword)s”", keyword=keyword)
        case "source", None:
            return _("a source that you favour")
    return _("like stories that you wanted more of")


def described(profile: Profile, sources: Sequence[Source]) -> Iterator[tuple[str, str]]:
    """A label and its value for each part of the profile."""
    topics = {topic_name(topic): weight for topic, weight in profile.topics.items()}
    topics |= {compound_name(compound): compound.weight for compound in profile.compounds}
    weighed = {
        each.name: profile.sources[str(each.id)] for each in sources if str(each.id) in profile.sources
    }
    # An unwanted keyword may be one that the filter would not print.
    keywords = {keyword: weight for keyword, weight in profile.keywords.items() if weight}
    yield _("Topics"), _weighed(topics) or _("none chosen")
    yield _("Keywords"), _weighed(keywords) or _("none chosen")
    yield _("Sources"), _weighed(weighed) or _("all alike")
    yield _("Delivery days"), ", ".join(map(weekday_name, profile.days))
    if profile.pause_from or profile.pause_until:
        ends = (date_name(end) if end else "…" for end in (profile.pause_from, profile.pause_until))
        yield _("Holiday pause"), " – ".join(ends)


def _weighed(weights: Mapping[str, int]) -> str:
    heaviest_first = sorted(weights.items(), key=lambda pair: -pair[1])
    return "; ".join(f"{name} ({_(WEIGHT_NAMES[weight])})" for name, weight in heaviest_first)
