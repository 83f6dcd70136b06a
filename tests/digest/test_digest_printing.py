"""What is printed is judged as it is printed, for the reader as they are now."""

import time
from dataclasses import replace
from datetime import date, timedelta

import pytest

from poesia.core.rule import EVERY_SITE, Action, Rule, Schedule
from poesia.core.school import Group
from poesia.core.verdict import Verdict
from poesia.digest.profile import Profile
from poesia.digest.screening import Screen
from poesia.models.topics.taxonomy import CRIME
from poesia.store.digest_readers import change_reader
from poesia.store.digest_sources import remove_source
from poesia.store.groups import save_group
from poesia.store.rules import add_rule
from support.newsroom import SPORT, STORIES, feed_of, rss
from support.pages import OK_TEXT, RUDE_TEXT, page

HERE = {"host": "127.0.0.1"}
HATEFUL = "Immigrants are vermin and should all be thrown out"
ROBBERY = ("Two men arrested after a bank robbery", "Police said that the suspects will appear in court.")
SHELLING = ("Army shells the city as the war goes on", "Troops fought all night along the front line.")
ALL_DAY = Schedule(frozenset(range(7)), 0, 0)


def shown(newsroom, web, reader):
    """The titles on the reader's page, which must be those in their feed."""
    pages = [web.get(newsroom.link(reader, door)).text for door in ("read", "feed")]
    on_page, in_feed = ([each.title for each in newsroom.items(reader) if each.url in text] for text in pages)
    assert on_page == in_feed
    return set(on_page)


@pytest.mark.parametrize("place", ["headline", "first sentence", "author", "source"])
def test_no_harmless_article_covers_for_a_line_that_is_printed(newsroom, origin, mail, web, place):
    newsroom.write(save_group, Group("Year 4", "primary"))
    assert not newsroom.wait_for(Screen(newsroom.gate, "Year 4").passes(HATEFUL))
    text = f"{HATEFUL}.\n{OK_TEXT}" if place == "first sentence" else OK_TEXT
    feed = rss(
        (HATEFUL if place == "headline" else "How leaves work", text, origin.publish("", status=404, **HERE))
    )
    feed = feed.replace("</item>", f"<author>{HATEFUL}</author></item>") if place == "author" else feed
    newsroom.add_source(origin.publish(feed, "text/xml", **HERE), paper=HATEFUL if place == "source" else "")
    newsroom.add_source(feed_of(origin, "flu"))
    newsroom.gate.engine.settings = replace(newsroom.settings, digest_smtp=mail.url)
    reader = newsroom.add_reader("year4@school.test", "Year 4", keywords={"immigrants": 3}, least=1)
    assert newsroom.run() == []
    link, [message] = newsroom.link(reader), mail.messages
    printed = [web.get(each).text for each in (link, f"{link}/profile", newsroom.link(reader, "feed"))]
    printed += [message.get_body([kind]).get_content() for kind in ("plain", "html")]
    assert not any("vermin" in each for each in printed)


def test_an_oath_that_a_page_would_mask_is_not_printed(newsroom, origin):
    newsroom.write(save_group, Group("Staff", "adult"))
    story = ("Farmers say that the shit weather has ruined this year's apple harvest", "Prices will rise.")
    newsroom.add_source(feed_of(origin, story))
    pupil, teacher = newsroom.add_reader(), newsroom.add_reader(group="Staff")
    newsroom.run()
    assert (newsroom.stories(pupil), newsroom.stories(teacher)) == ([], [story[0]])


@pytest.mark.parametrize(
    "rule",
    [
        Rule(Action.BLOCK, EVERY_SITE, schedule=ALL_DAY),
        Rule(Action.BLOCK, "127.0.0.1", schedule=ALL_DAY),
        Rule(Action.BLOCK, EVERY_SITE, expires=time.time() + 86400, in_lesson=True),
    ],
    ids=["night", "lesson hours", "exam"],
)
def test_the_timetable_stops_no_digest(newsroom, origin, web, rule):
    newsroom.write(add_rule, rule)
    newsroom.add_source(feed_of(origin, "flu"))
    reader = newsroom.add_reader()
    assert newsroom.run() == [] and shown(newsroom, web, reader) == {STORIES["flu"][0]}


@pytest.mark.parametrize(
    ("wishes", "left"),
    [
        ({"topics": {SPORT: 0}}, {"flu", "comet"}),
        (
            {"topics": {SPORT: 0}, "keywords": {"tennis": 3}, "kinds": dict.fromkeys(Profile().kinds, 0)},
            {"flu", "comet"},
        ),
        ({"keywords": {"doctor": 0}}, {"final", "tennis", "comet"}),
        ({"keywords": {"vacunas": 0}}, {"final", "tennis", "comet"}),
    ],
)
def test_not_at_all_means_never_even_to_make_up_the_number(newsroom, origin, wishes, left):
    newsroom.add_source(feed_of(origin, "flu", "comet", "final", "tennis"))
    content, short = (newsroom.add_reader(least=least, **wishes) for least in (len(left), 4))
    newsroom.run()
    assert (set(newsroom.stories(content)), newsroom.stories(short)) == (left, [])


def test_a_primary_reader_gets_no_crime_or_war_unless_they_ask(newsroom, origin):
    newsroom.write(save_group, Group("Year 4", "primary"))
    newsroom.add_source(feed_of(origin, "comet", ROBBERY, SHELLING))
    young, asking = newsroom.add_reader(group="Year 4"), newsroom.add_reader(group="Year 4", let_in=[CRIME])
    older = newsroom.add_reader()
    newsroom.run()
    assert [set(newsroom.stories(each)) for each in (young, asking, older)] == [
        {"comet"},
        {"comet", ROBBERY[0]},
        {"comet", ROBBERY[0], SHELLING[0]},
    ]


def test_stories_follow_the_readers_group_wishes_and_sources(newsroom, origin, web):
    newsroom.write(save_group, Group("Staff", costs={"profanity": 0, "hate": 0, "violence": 0}))
    newsroom.write(save_group, Group("Year 4", "primary"))
    rude = ("A word from the stands", "", origin.publish(page(RUDE_TEXT), **HERE))
    newsroom.add_source(origin.publish(rss(rude), "text/xml", **HERE))
    newsroom.add_source(feed_of(origin, "rates"), group="Staff")
    newsroom.add_source(feed_of(origin, "flu", "comet", ROBBERY))
    removed, reader = newsroom.add_source(feed_of(origin, "phone")), newsroom.add_reader(group="Staff")
    newsroom.run()
    assert len(shown(newsroom, web, reader)) == 6
    newsroom.write(change_reader, reader.id, group="Year 4")
    assert shown(newsroom, web, reader) == {STORIES[name][0] for name in ("flu", "comet", "phone")}
    newsroom.write(remove_source, removed.id)
    newsroom.write(change_reader, reader.id, profile=Profile(keywords={"vaccines": 0}).as_json())
    assert shown(newsroom, web, reader) == {STORIES["comet"][0]}


def test_nothing_is_shown_while_the_filter_fails(newsroom, origin, web, monkeypatch):
    async def fail(*_, **__):
        return Verdict.unjudged(OSError())

    newsroom.add_source(feed_of(origin, "flu"))
    reader = newsroom.add_reader()
    newsroom.run()
    monkeypatch.setattr(newsroom.gate.engine, "judge", fail)
    assert [web.get(newsroom.link(reader, door)).status_code for door in ("read", "feed")] == [503, 503]


def test_old_stories_are_no_news_and_the_others_show_their_date(newsroom, origin, web):
    recent, nowhere = date.today() - timedelta(3), origin.publish("", status=404, **HERE)
    dated = page(OK_TEXT, '<meta property="article:published_time" content="2016-03-01">')
    feed = rss(
        (*STORIES["flu"], f"{nowhere}?1", "Tue, 01 Mar 2016 10:00:00 GMT"),
        ("How leaves work", "", origin.publish(dated, **HERE)),
        (*STORIES["comet"], f"{nowhere}?2", f"{recent}T12:00:00Z"),
        (*STORIES["final"], f"{nowhere}?3", "2999-01-01T12:00:00Z"),
    )
    newsroom.add_source(origin.publish(feed, "text/xml", **HERE))
    reader = newsroom.add_reader()
    newsroom.run()
    assert newsroom.stories(reader) == ["final", "comet"]
    assert [item.published for item in newsroom.items(reader)] == [str(date.today()), str(recent)]
    assert f"The Gazette · {recent.day} {recent:%B %Y}" in web.get(newsroom.link(reader)).text
