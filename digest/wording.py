"""Profiles and reasons in the reader's words, for the mail and the pages alike."""

from collections.abc import Iterator, Mapping, Sequence
from datetime import date
from pathlib import Path

from poesia.digest.profile import Compound, Profile
from poesia.models.topics.taxonomy import TOPICS
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import N_, _, language, load_catalogues

LANGUAGE_NAMES = {"en": "English", "es": "Español", "it": "Italiano", "fr": "Français"}
WEIGHT_NAMES = (N_("not at all"), N_("a little"), N_("fairly"), N_("a lot"))
KIND_NAMES = {"sources": N_("Sources"), "topics": N_("Topics"), "keywords": N_("Keywords")}
VOTE_NAMES = {1: N_("More like this"), -1: N_("Less like this"), 0: N_("No opinion")}
DAY_NAMES = (
    *(N_("Monday"), N_("Tuesday"), N_("Wednesday"), N_("Thursday")),
    *(N_("Friday"), N_("Saturday"), N_("Sunday")),
)

load_catalogues(Path(__file__).with_name("locales"))


def topic_name(topic: str) -> str:
    return TOPICS[topic].names[language()]


def compound_name(compound: Compound) -> str:
    joint = f" {_('AND') if compound.needs_all else _('OR')} "
    wanted = joint.join(map(topic_name, compound.wanted))
    return ", ".join(
        filter(None, [wanted, *(f"{_('NOT')} {topic_name(each)}" for each in compound.unwanted)])
    )


def day_name(day: str) -> str:
    return f"{_(DAY_NAMES[date.fromisoformat(day).weekday()])} {day}"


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
    yield _("Topics"), _weighed(topics) or _("none chosen")
    yield _("Keywords"), _weighed(profile.keywords) or _("none chosen")
    yield _("Sources"), _weighed(weighed) or _("all alike")
    yield _("What counts"), _weighed({_(KIND_NAMES[kind]): weight for kind, weight in profile.kinds.items()})
    yield _("Delivery days"), ", ".join(_(DAY_NAMES[day]) for day in profile.days)
    yield _("Stories"), f"{profile.least}–{profile.most}"
    yield _("Language"), LANGUAGE_NAMES[profile.language]
    if profile.pause_from or profile.pause_until:
        yield _("Holiday pause"), f"{profile.pause_from or '…'} – {profile.pause_until or '…'}"


def _weighed(weights: Mapping[str, int]) -> str:
    heaviest_first = sorted(weights.items(), key=lambda pair: -pair[1])
    return "; ".join(f"{name} ({_(WEIGHT_NAMES[weight])})" for name, weight in heaviest_first)
