"""From sources on loopback, through the filter, to each reader's stories."""

import gzip
import threading
import time
from datetime import date, timedelta

from poesia.core.messages import Reply
from poesia.core.rule import Action, Rule, site_and_page
from poesia.core.school import Group
from poesia.digest import fetching, polling, wording
from poesia.engine import fetch
from poesia.store.digest_issues import cast_vote, forget_issues, issues_of
from poesia.store.digest_sources import all_sources, articles_since, forget_articles
from poesia.store.groups import save_group
from poesia.store.rules import add_rule
from support.gateway import eventually
from support.newsroom import HEALTH, SPORT, STORIES, feed_of, rss
from support.origin import Origin
from support.pages import BAD_TEXT, OK_TEXT, RUDE_TEXT, page

HERE = {"host": "127.0.0.1"}


def test_no_story_comes_twice_however_often_it_runs(newsroom, origin):
    reader = newsroom.add_reader(most=2)
    newsroom.add_source(feed_of(origin, "flu", "comet", "final"))
    assert newsroom.run(at_once=2) == newsroom.run() == []
    assert len(newsroom.stories(reader)) == 2
    newsroom.run(days_on=1)
    newsroom.run(days_on=2)
    assert sorted(newsroom.stories(reader)) == ["comet", "final", "flu"]


def test_one_story_in_several_papers_and_languages_appears_once(newsroom, origin):
    reader = newsroom.add_reader()
    reworded = (
        "Fewer hospital admissions thanks to flu vaccine",
        "Fewer patients needed care, doctors said.",
    )
    french = (
        "Le vaccin contre la grippe réduit les hospitalisations",
        "Selon les médecins, moins de patients ont eu besoin de soins cet hiver.",
    )
    for stories in (["flu", "comet"], [reworded, "mars"]):
        newsroom.add_source(feed_of(origin, *stories))
    newsroom.run()
    newsroom.add_source(feed_of(origin, french))
    newsroom.run(days_on=1)
    stories = newsroom.stories(reader)
    assert len(stories) == 3 and {"comet", "mars"} < set(stories)


def test_the_least_and_the_most(newsroom, origin):
    newsroom.add_source(feed_of(origin, *STORIES))
    wishes = [{"least": 1}, {"least": 4}, {"most": 1}, {"least": 9}, {"days": []}]
    readers = [newsroom.add_reader(topics={SPORT: 3}, **each) for each in wishes]
    newsroom.run()
    assert [len(newsroom.stories(reader)) for reader in readers] == [2, 4, 1, 0, 0]


def test_a_reader_gets_only_their_groups_sources_less_those_turned_off(newsroom, origin):
    newsroom.write(save_group, Group("Other"))
    newsroom.add_source(feed_of(origin, "flu"), section="Health")
    newsroom.add_source(feed_of(origin, "comet"), group="Other")
    unwanted = newsroom.add_source(feed_of(origin, "final"))
    reader, other = newsroom.add_reader(sources={str(unwanted.id): 0}), newsroom.add_reader(group="Other")
    newsroom.run()
    assert [item.source for item in newsroom.items(reader)] == ["The Gazette · Health"]
    assert len(newsroom.items(other)) == 3


def test_each_article_passes_the_filter_under_its_readers_group(newsroom, origin):
    newsroom.write(save_group, Group("Staff", costs={"profanity": 0, "hate": 0, "violence": 0}))
    pages = {"How leaves work": OK_TEXT, "A word from the stands": RUDE_TEXT, "Tonight's viewing": BAD_TEXT}
    items = [(title, "Read on.", origin.publish(page(text), **HERE)) for title, text in pages.items()]
    newsroom.add_source(origin.publish(rss(*items), "text/xml", **HERE))
    pupil, teacher = newsroom.add_reader(), newsroom.add_reader(group="Staff")
    newsroom.run()
    assert newsroom.stories(pupil) == ["How leaves work"]
    assert set(newsroom.stories(teacher)) == {"How leaves work", "A word from the stands"}


def test_a_feeds_words_are_read_though_it_links_to_an_allowed_page(newsroom, origin):
    link = origin.publish("", status=404, **HERE)
    newsroom.write(add_rule, Rule(Action.ALLOW, *site_and_page(link)))
    newsroom.add_source(origin.publish(rss(("Tonight's viewing", BAD_TEXT, link)), "text/xml", **HERE))
    reader = newsroom.add_reader()
    assert (newsroom.run(), newsroom.stories(reader)) == ([], [])


def test_a_feeds_title_and_stored_keywords_pass_the_filter(newsroom, origin):
    feed = rss((*STORIES["flu"], origin.publish("", status=404, **HERE)))
    newsroom.add_source(origin.publish(feed.replace("The Gazette", "Free porn videos"), "text/xml", **HERE))
    reader = newsroom.add_reader(keywords={"free porn videos": 3, "vaccine": 2})
    newsroom.run()
    [item], [issue] = newsroom.items(reader), newsroom.write(issues_of, reader.id)
    assert (item.source, issue.profile["keywords"]) == ("127.0.0.1", {"vaccine": 2})


def test_a_download_takes_the_strictest_safe_search_of_its_groups(newsroom, monkeypatch):
    asked = []

    def download(url, settings, headers):
        asked.append((url, headers.get("youtube-restrict")))
        return Reply(200, {}), b""

    monkeypatch.setattr(fetch, "download", download)
    monkeypatch.setattr("poesia.core.download._open", None)  # these sites must never really be asked
    newsroom.write(save_group, Group("Staff", safe_search=False, youtube="off"))
    newsroom.write(save_group, Group("Infants", youtube="strict"))
    for url in ("https://www.bing.com/news/search?adlt=off", "https://www.youtube.com/feeds"):
        newsroom.wait_for(fetching.fetch(newsroom.gate, url, ["Staff", "Infants"], {}))
    assert asked[0][0].endswith("?adlt=strict") and asked[1][1] == "Strict"


def test_a_denied_page_is_never_fetched_even_by_a_redirect(newsroom, origin):
    denied = origin.publish(page(OK_TEXT), **HERE)
    detour = origin.publish("", status=302, headers={"Location": denied}, **HERE)
    newsroom.write(add_rule, Rule(Action.BLOCK, *site_and_page(denied)))
    newsroom.add_source(origin.publish(rss(("One", "", denied), ("Two", "", detour)), "text/xml", **HERE))
    reader = newsroom.add_reader()
    assert (newsroom.run(), newsroom.stories(reader), origin.requests_for(denied)) == ([], [], [])


def test_a_reader_whose_group_is_gone_gets_nothing(newsroom, origin):
    newsroom.add_source(feed_of(origin, "flu"))
    reader, _ = newsroom.add_reader(group="Gone"), newsroom.add_reader()
    assert "is gone" in newsroom.run()[0] and newsroom.stories(reader) == []


def test_a_section_page_serves_for_a_feed(newsroom, origin):
    link = origin.publish(page(OK_TEXT), **HERE)
    newsroom.add_source(
        origin.publish(f'<title>Nature</title><h2><a href="{link}">How leaves work</a></h2>', **HERE)
    )
    reader = newsroom.add_reader()
    newsroom.run()
    [item] = newsroom.items(reader)
    assert (item.source, item.title, item.url) == ("Nature", "How leaves work", link)
    assert "photosynthesis" in item.summary


def test_polling_is_conditional(newsroom, origin):
    stamp = "Fri, 01 Mar 2024 00:00:00 GMT"
    url = feed_of(origin, "flu", headers={"ETag": '"1"', "Last-Modified": stamp})
    newsroom.add_source(url)
    newsroom.add_reader()
    newsroom.run()
    origin.publish("", status=304, path="/" + url.split("/", 3)[3])
    assert newsroom.run() == []
    asked = origin.requests_for(url)[-1].headers
    assert (asked["If-None-Match"], asked["If-Modified-Since"]) == ('"1"', stamp)


def test_a_poll_cut_short_is_taken_up_again(newsroom, origin, monkeypatch):
    url, honest = feed_of(origin, "flu", "comet", headers={"ETag": '"1"'}), polling.understood
    newsroom.add_source(url)
    newsroom.add_reader()
    with monkeypatch.context() as rigged:
        rigged.setattr(polling, "understood", lambda each, model: honest(each, "Flu" in each.title and model))
        assert len(newsroom.run()) == 1
    assert newsroom.run() == [] and "If-None-Match" not in origin.requests_for(url)[-1].headers
    assert len(newsroom.write(articles_since, 0)) == 2


def test_broken_sources_are_reported_and_a_slow_one_holds_up_no_other(newsroom, origin):
    overtaken = threading.Event()

    def slow(request):
        eventually(lambda: newsroom.write(articles_since, 0))
        overtaken.set()
        request.send(b"", 504)

    bomb = gzip.compress(b" " * 5 * 2**20)
    with Origin(host="127.0.0.2") as intranet:
        broken = {
            origin.route(slow, **HERE): "status 504",
            origin.publish("Back soon", **HERE): "neither a feed",
            origin.publish(bomb, headers={"Content-Encoding": "gzip"}, **HERE): "larger than 4 MB",
            intranet.publish(rss(), host="127.0.0.2"): "not a public address",
        }
        for url in broken:
            newsroom.add_source(url, paper="A broken paper")
        newsroom.add_source(feed_of(origin, "flu"), paper="The last to be asked")
        reader = newsroom.add_reader(topics={HEALTH: 3})
        assert len(newsroom.run()) == len(broken)
    assert overtaken.is_set() and intranet.seen == [] and newsroom.stories(reader) == ["flu"]
    problems = {source.url: source.problem for source in newsroom.write(all_sources)}
    assert all(expected in problems[url] for url, expected in broken.items()), problems
    assert len({wording.problem(problems[url]) for url in broken}) == len(broken)


def test_a_source_that_never_answers_is_given_up(newsroom, origin, monkeypatch):
    monkeypatch.setattr(fetching, "LONGEST_WAIT", 0.1)
    given_up = threading.Event()
    newsroom.add_source(origin.route(lambda request: given_up.wait() and request.send(b""), **HERE))
    newsroom.add_reader()
    [warning] = newsroom.run()
    given_up.set()
    assert "takes more than" in warning


def test_old_digests_go_but_not_their_votes_nor_articles_still_listed(newsroom, origin):
    source, reader = newsroom.add_source(feed_of(origin, "flu", "comet")), newsroom.add_reader()
    newsroom.run()
    voted, _ = newsroom.items(reader)
    newsroom.write(cast_vote, voted, 1)
    newsroom.write(forget_issues, date.today() + timedelta(1))
    assert newsroom.write(issues_of, reader.id) == []
    assert [item.id for item in newsroom.items(reader)] == [voted.id]
    newsroom.write(forget_articles, source.id, [voted.url], time.time() + 1)
    assert [article.url for article in newsroom.write(articles_since, 0)] == [voted.url]
