"""The templates' filters, which put stored values into the reader's words."""

from datetime import date, datetime

from babel import Locale
from babel.dates import format_date, format_time, get_day_names
from babel.numbers import format_decimal, format_percent
from markupsafe import Markup

from poesia.core.categories import CATEGORIES
from poesia.core.rule import Schedule
from poesia.webadmin.i18n import N_, _, language, locale
from poesia.webadmin.readable import readable
from poesia.webadmin.services import services

# The categories that only lists know. A list may bring others, which are shown as they are named.
CATEGORY_NAMES = {
    "dating": N_("dating"),
    "piracy": N_("piracy"),
    "social-networks": N_("social networks"),
    "chat": N_("chat"),
    "cryptojacking": N_("hidden coin mining"),
    "dangerous-material": N_("dangerous material"),
    "ddos": N_("attacks for hire"),
    "hacking": N_("hacking"),
    "lingerie": N_("lingerie"),
    "malware": N_("malware"),
    "mixed-adult": N_("partly adult content"),
    "phishing": N_("phishing"),
    "sects": N_("sects"),
    "stalkerware": N_("spying apps"),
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
FILTER_NAMES = {
    "address": N_("The site's name"),
    "concern": N_("Signs of risk"),
    "heavy-image": N_("Pictures, close look"),
    "heavy-text": N_("Text, close reading"),
    "language": N_("Language"),
    "light-image": N_("Pictures, quick look"),
    "light-text": N_("Text, quick reading"),
    "links": N_("Links"),
    "lists": N_("Category lists"),
    "script": N_("Scripts"),
    "segments": N_("Parts of the page"),
    "self-label": N_("The site's own label"),
    "subject": N_("Likeness to corrected pages"),
}
SIGNAL_NAMES = {
    "bad-frame": N_("A frame from a listed site"),
    "bad-links": N_("Links to listed sites"),
    "bad-redirect": N_("A redirect to a listed site"),
    "disguised-script": N_("A disguised script"),
    "label-hint": N_("The site's own label"),
    "listed": N_("Category lists"),
    "mail-unprompted": N_("The mail is not a reply"),
    "mail-reply": N_("The mail is a reply"),
    "mail-reply-swearing": N_("The mail is a reply"),
    "picture-crowd": N_("Many small pictures"),
    "seeking-help": N_("Someone seems to be seeking help"),
    "self-label": N_("The site's own label"),
    "sure-address": N_("The site's name"),
    "suspect-address": N_("The site's name"),
    "teachers-answers": N_("Teachers' answers"),
}


def percent(probability: float) -> str:
    """A filter is never wholly sure."""
    return share(min(probability, 0.99), 0)


def share(fraction: float, decimals: int = 1) -> str:
    pattern = Locale.parse(locale()).percent_formats[None].pattern
    return format_percent(
        fraction, pattern.replace("0", "0." + "0" * decimals) if decimals else pattern, locale()
    )


def number(count: float) -> str:
    return format_decimal(count, locale=locale())


def day(which: date) -> str:
    return format_date(which, locale=locale())


def when(seconds: float) -> str:
    """On the school's clock, with the date unless it is today's."""
    zone = services().gate.school.current.time_zone
    moment = datetime.fromtimestamp(seconds, zone)
    return (
        format_time(moment, "short", locale=locale())
        if moment.date() == datetime.now(zone).date()
        else date_and_time(moment)
    )


def dated(seconds: float) -> str:
    return date_and_time(datetime.fromtimestamp(seconds, services().gate.school.current.time_zone))


def date_and_time(moment: datetime) -> str:
    return f"{day(moment)}, {format_time(moment, 'short', locale=locale())}"


def filter_name(name: str) -> str:
    return _(FILTER_NAMES[name]) if name in FILTER_NAMES else name


def signal_name(name: str) -> str:
    return _(SIGNAL_NAMES[name]) if name in SIGNAL_NAMES else name


def category_name(category: str) -> str:
    if judged := CATEGORIES.get(category):
        return judged.labels.get(language(), judged.labels["en"])
    return _(CATEGORY_NAMES[category]) if category in CATEGORY_NAMES else category.replace("-", " ")


def group_name(group: str) -> str:
    return group or _("Pupils in no group")


def age_name(preset: str) -> str:
    return _(AGE_NAMES[preset])


def weekday(index: int) -> str:
    return str(get_day_names("abbreviated", "stand-alone", locale())[index])


def hours(schedule: Schedule) -> str:
    start, end = (f"{minute // 60:02}:{minute % 60:02}" for minute in (schedule.start, schedule.end))
    return f"{' '.join(map(weekday, sorted(schedule.days)))}, {start}–{end}"


def bold(text: object) -> Markup:
    return Markup("<b>{}</b>").format(text)


FILTERS = (
    percent,
    share,
    number,
    day,
    when,
    dated,
    readable,
    filter_name,
    signal_name,
    category_name,
    group_name,
    age_name,
    weekday,
    hours,
    bold,
)
