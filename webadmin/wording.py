"""The templates' filters, which put stored values into the reader's words."""

from datetime import datetime

from markupsafe import Markup

from poesia.core.rule import Schedule
from poesia.webadmin.i18n import N_, _, language
from poesia.webadmin.services import services

# Lists may bring other categories, which are shown as they are named.
CATEGORY_NAMES = {
    "pornography": N_("pornography"),
    "hate": N_("hate"),
    "violence": N_("violence"),
    "profanity": N_("profanity (rude words)"),
    "gambling": N_("gambling"),
    "drugs": N_("drugs"),
    "dating": N_("dating"),
    "piracy": N_("piracy"),
    "social-networks": N_("social networks"),
    # A block with no category is counted under its ground.
    "rule": N_("school rule"),
    "no-safe-search": N_("closed search engine"),
    "cleaned": N_("part hidden"),
    "locked-list": N_("locked list"),
    "too-large": N_("too large"),
    "unreadable": N_("unreadable"),
    "failure": N_("filter failure"),
}
AGE_NAMES = {"primary": N_("Primary school"), "secondary": N_("Secondary school"), "adult": N_("Adults")}
WEEKDAYS = (N_("Mon"), N_("Tue"), N_("Wed"), N_("Thu"), N_("Fri"), N_("Sat"), N_("Sun"))


def percent(probability: float) -> str:
    """A filter is never wholly sure."""
    return share(min(probability, 0.99), 0)


def share(fraction: float, decimals: int = 1) -> str:
    text = f"{fraction:.{decimals}%}"
    return text if language() == "en" else text.replace(".", ",")


def number(count: int) -> str:
    return f"{count:,}" if language() == "en" else f"{count:,}".replace(",", "\N{NO-BREAK SPACE}")


def when(seconds: float) -> str:
    """On the school's clock, with the date unless it is today's."""
    zone = services().gate.school.current.time_zone
    moment = datetime.fromtimestamp(seconds, zone)
    return moment.strftime("%H:%M" if moment.date() == datetime.now(zone).date() else "%Y-%m-%d %H:%M")


def category_name(category: str) -> str:
    return _(CATEGORY_NAMES[category]) if category in CATEGORY_NAMES else category


def group_name(group: str) -> str:
    return group or _("Pupils in no group")


def age_name(preset: str) -> str:
    return _(AGE_NAMES[preset])


def weekday(day: int) -> str:
    return _(WEEKDAYS[day])


def hours(schedule: Schedule) -> str:
    start, end = (f"{minute // 60:02}:{minute % 60:02}" for minute in (schedule.start, schedule.end))
    return f"{' '.join(map(weekday, sorted(schedule.days)))}, {start}–{end}"


def bold(text: object) -> Markup:
    return Markup("<b>{}</b>").format(text)


FILTERS = (
    percent,
    share,
    number,
    when,
    category_name,
    group_name,
    age_name,
    weekday,
    hours,
    bold,
)
