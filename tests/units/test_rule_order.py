from datetime import datetime
from ipaddress import ip_network
from zoneinfo import ZoneInfo

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.address import page_of
from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.core.rule import EVERY_SITE, Action, Rule, Schedule, site_and_page
from poesia.core.school import Client, Group, School
from poesia.decision.rules import for_page, group_of, rules_on_site, strongest

PUPIL, CLASS = Client("10.0.0.5"), Group("3B")


def holding(rules, url="https://a.test/page", now=10, **school):
    return strongest(for_page(rules_on_site(url, PUPIL, CLASS, School(tuple(rules), **school), now), url))


def deny(site="a.test", created=0, **fields):
    return Rule(Action.BLOCK, site, created=created, **fields)


def test_precedence():
    weakest_first = [
        deny(created=8),
        deny(created=9),
        deny(page="/page"),
        deny(group="3B"),
        deny(client="10.0.0.5"),
        deny(locked=True),
    ]
    for count, rule in enumerate(weakest_first, 1):
        assert holding(weakest_first[:count]) is holding(reversed(weakest_first[:count])) is rule


@pytest.mark.parametrize(
    "rule",
    [
        deny("b.a.test"),
        deny("ta.test"),
        deny(page="/other"),
        deny(group="4A"),
        deny(client="10.0.0.6"),
        deny(expires=10),
    ],
)
def test_rules_that_do_not_apply(rule):
    assert holding([rule]) is None


def test_a_site_has_subdomains_and_ports_but_a_page_has_one_host():
    assert holding([deny()], "http://WWW.sub.A.test.:8443/")
    assert not holding([deny(page="/page")], "http://sub.a.test/page")
    assert not holding([deny("0.1")], "http://10.0.0.1/")


def test_a_page_is_the_same_with_or_without_www():
    assert holding([deny(page="/page")], "https://www.a.test/page")
    assert holding([deny("www.a.test", page="/page")], "https://a.test/page")
    assert not holding([deny("www.a.test")], "https://a.test/page")


@pytest.mark.parametrize(
    ("moment", "holds"),
    [
        ("2026-03-27T08:30Z", True),
        ("2026-03-27T07:30Z", False),
        ("2026-03-30T07:30Z", True),
        ("2026-03-30T08:30Z", False),
    ],
)
def test_a_schedule_follows_the_schools_clock_across_a_change(moment, holds):
    rule = deny(schedule=Schedule(frozenset(range(5)), 9 * 60, 10 * 60))
    now = datetime.fromisoformat(moment).timestamp()
    assert bool(holding([rule], now=now, time_zone=ZoneInfo("Europe/Rome"))) is holds


def test_a_sign_in_outranks_a_device_and_a_device_a_range():
    groups = [
        Group("all", networks=(ip_network("10.0.0.0/8"),)),
        Group("lab", networks=(ip_network("10.1.0.0/16"),)),
    ]
    people = {1: Person("", "all", ("10.1.0.9",), id=1), 2: Person("", "lab", ("p01",), id=2)}
    school = School(groups={group.name: group for group in groups}, people=people)
    clients = [
        Client("10.2.0.1"),
        Client("10.1.0.1"),
        Client("10.1.0.9"),
        Client("10.1.0.9", "p01"),
        Client("::1"),
    ]
    assert [group_of(client, school).name for client in clients] == ["all", "lab", "all", "lab", ""]


@pytest.mark.parametrize(
    ("typed", "understood"),
    [
        (" Example.ORG. ", ("example.org", "")),
        ("*.example.org", ("example.org", "")),
        ("example.org:8443/", ("example.org", "")),
        ("bücher.example", ("xn--bcher-kva.example", "")),
        ("fd00::1", ("fd00::1", "")),
        ("en.wikipedia.org/wiki/Talk:John_3:16", ("en.wikipedia.org", "/wiki/Talk:John_3:16")),
        ("HTTPS://example.org", ("example.org", "/")),
        ("example.org/città?v=%41#top", ("example.org", "/citt%C3%A0?v=A")),
    ],
)
def test_what_a_teacher_types(typed, understood):
    assert site_and_page(typed) == understood


@given(st.text(st.sampled_from("ab.:/?#%4[]@*é \0")))
def test_any_text_is_understood_or_refused(text):
    try:
        site, page = site_and_page(text)
    except PoesiaError:
        return
    assert site.isascii()
    assert not page or page_of(f"http://a.test{page}").isascii()


def test_a_pupils_rule_gains_nothing_by_naming_their_group_too():
    newer = deny(client="10.0.0.5", created=2)
    assert holding([deny(client="10.0.0.5", group="3B", created=1), newer]) is newer


@pytest.mark.parametrize(
    ("fields", "holds"),
    [({"created": 1}, False), ({"created": 5}, True), ({"created": 1, "locked": True}, True)],
)
def test_only_these_sites_sets_aside_earlier_permissions(fields, holds):
    permission = Rule(Action.ALLOW, "a.test", client="10.0.0.5", **fields)
    rules = [permission, deny(EVERY_SITE, group="3B", created=5, expires=20)]
    assert (holding(rules) is permission) is holds
    assert holding(rules, now=20) is permission


SPELLINGS = ["p01", "school\\p01", "p01@school.test"]


@pytest.mark.parametrize("stored", SPELLINGS)
@pytest.mark.parametrize("arrives", SPELLINGS)
def test_a_sign_in_is_the_same_with_any_domain(stored, arrives):
    rules = (deny(person=1), deny(client="p01"))
    school = School(rules, {"3B": CLASS}, {1: Person("", "3B", (stored,), id=1)})
    client = Client("10.0.0.9", arrives)
    assert (client.name, group_of(client, school)) == ("p01", CLASS)
    assert rules_on_site("https://a.test/", client, CLASS, school, 10) == list(rules)


def test_two_domains_may_each_have_a_pupil_of_one_name():
    people = {n: Person(clients=(f"p01@{domain}",), id=n) for n, domain in ((1, "a.test"), (2, "b.test"))}
    found = [School(people=people).who_is(Client(user=name)) for name in ("p01@a.test", "p01@b.test", "p01")]
    assert found == [1, 2, "p01"]


@pytest.mark.parametrize(("holder", "holds"), [(("10.0.0.5",), True), (("10.0.0.5", "p01"), False)])
def test_a_shared_devices_rules_hold_for_whoever_signs_in_but_a_pupils_do_not(holder, holds):
    school = School((deny(person=1),), people={1: Person(clients=holder, id=1)})
    assert bool(rules_on_site("https://a.test/", Client("10.0.0.5", "p02"), CLASS, school, 10)) is holds


@pytest.mark.parametrize(
    ("allowed", "opened", "is_same"),
    [
        ("https://www.youtube.com/watch?v=a", "&t=30s", True),
        ("https://www.youtube.com/watch?v=a", "&t=30&si=x", True),
        ("https://www.youtube.com/watch?v=a", "&v=b", False),
        ("https://a.test/video?id=1", "&t=1m5s&utm_source=mail", True),
        ("https://a.test/topic?f=1", "&t=30", False),
    ],
)
def test_a_page_is_the_same_from_any_second_and_however_it_was_shared(allowed, opened, is_same):
    assert bool(holding([Rule(Action.ALLOW, *site_and_page(allowed))], allowed + opened)) is is_same
