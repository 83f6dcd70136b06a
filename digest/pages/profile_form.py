"""From the profile's form to a profile. A slip is explained; a value that the form never offers is a 400."""

from collections.abc import Collection, Iterator
from datetime import date

from flask import abort
from werkzeug.datastructures import MultiDict

from poesia.digest import plain
from poesia.digest.profile import (
    LONGEST_KEYWORD,
    MOST_COMPOUNDS,
    MOST_ITEMS,
    MOST_KEYWORDS,
    MOST_UNWANTED,
    MOST_WANTED,
    USUAL_SOURCE_WEIGHT,
    WEIGHTS,
    Compound,
    Profile,
)
from poesia.models.topics.taxonomy import TOPICS
from poesia.store.digest_sources import Source
from poesia.webadmin.i18n import LANGUAGES, _

type Form = MultiDict[str, str]

A_LOT = max(WEIGHTS)
KEYWORDS_READ = 2 * MOST_KEYWORDS  # a few too many come back with the form, for the reader to choose among


def read_profile(form: Form, sources: Collection[Source]) -> Profile:
    """What is both liked and unwanted is unwanted."""
    by_source = {str(each.id): _weight(form, f"source-{each.id}", USUAL_SOURCE_WEIGHT) for each in sources}
    liked, never = ([_one_of(TOPICS, topic) for topic in form.getlist(name)] for name in ("like", "never"))
    keywords = {word: _weight(form, f"keyword-{word}", A_LOT) for word in _words(form.get("keywords", ""))}
    return Profile(
        language=_one_of(LANGUAGES, form["language"]),
        sources={source: weight for source, weight in by_source.items() if weight != USUAL_SOURCE_WEIGHT},
        topics={topic: _weight(form, f"topic-{topic}", A_LOT) for topic in liked} | dict.fromkeys(never, 0),
        # Only what this very form showed as left out: an older tab may be from before a change of group.
        let_in=[_one_of(TOPICS, topic) for topic in form.getlist("left-out") if topic not in never],
        compounds=list(_compounds(form)),
        keywords=keywords | dict.fromkeys(_words(form.get("never-keywords", "")), 0),
        kinds={kind: _weight(form, f"kind-{kind}", usual) for kind, usual in Profile().kinds.items()},
        days=sorted({_one_of(range(7), day) for day in form.getlist("days")}),
        least=form.get("least", 0, int),
        most=form.get("most", 0, int),
        pause_from=form.get("pause_from", "").strip(),
        pause_until=form.get("pause_until", "").strip(),
    )


def slip_in(profile: Profile, sources: Collection[Source]) -> str:
    """Empty if it can be saved."""
    if not 1 <= profile.least <= profile.most <= MOST_ITEMS:
        return _("Choose from 1 to %(most)s stories, the smaller number first.", most=MOST_ITEMS)
    if not profile.days:
        return _("Choose at least one delivery day.")
    if sources and not any(profile.source_weight(source.id) for source in sources):
        return _("Keep at least one source.")
    if len(profile.keywords) > MOST_KEYWORDS or any(len(each) > LONGEST_KEYWORD for each in profile.keywords):
        limits = {"most": MOST_KEYWORDS, "longest": LONGEST_KEYWORD}
        return _("You can have %(most)s keywords of up to %(longest)s characters.", **limits)
    if any(set(compound.wanted) & set(compound.unwanted) for compound in profile.compounds):
        return _("A compound topic cannot both want and leave out the same topic.")
    ends = [end for end in (profile.pause_from, profile.pause_until) if end]
    if not all(map(_is_date, ends)) or ends != sorted(ends):
        return _("Give the pause as year-month-day, the earlier date first.")
    return ""


def _words(typed: str) -> list[str]:
    return list(filter(None, map(plain.line, typed.replace(";", ",").split(","))))[:KEYWORDS_READ]


def _compounds(form: Form) -> Iterator[Compound]:
    for number in range(MOST_COMPOUNDS):
        wanted, unwanted = (
            [_one_of(TOPICS, topic) for topic in dict.fromkeys(form.getlist(f"{part}-{number}")) if topic]
            for part in ("wanted", "unwanted")
        )
        if len(wanted) > MOST_WANTED or len(unwanted) > MOST_UNWANTED:
            abort(400)
        if (wanted or unwanted) and (weight := _weight(form, f"compound-{number}", A_LOT)):
            yield Compound(wanted, form.get(f"joint-{number}") != "any", unwanted, weight)


def _weight(form: Form, name: str, usual: int) -> int:
    return _one_of(WEIGHTS, form.get(name, str(usual)))


def _one_of[T](offered: Collection[T], given: str) -> T:
    matching = [value for value in offered if str(value) == given]
    return matching[0] if matching else abort(400)


def _is_date(text: str) -> bool:
    try:
        return date.fromisoformat(text).isoformat() == text
    except ValueError:
        return False
