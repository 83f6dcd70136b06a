"""The readers' pages and the teachers'."""

import io
import subprocess
import sys
from xml.etree import ElementTree

import feedparser
import pytest
from selectolax.lexbor import LexborHTMLParser

from poesia.core.rule import Action, Rule, site_and_page
from poesia.core.school import Group
from poesia.core.verdict import Verdict
from poesia.digest.opml import read_opml, write_opml
from poesia.digest.profile import Compound, Profile
from poesia.models.topics.taxonomy import CRIME, TOPICS, WAR
from poesia.store import accounts
from poesia.store.digest_readers import all_readers, find_reader
from poesia.store.digest_sources import Source, all_sources, articles_since
from poesia.store.groups import save_group
from poesia.store.rules import add_rule
from support.newsroom import ECONOMY, HEALTH, SCIENCE, SPORT, STORIES, feed_of

PROFILE = {"language": "fr", "days": ["0", "4"], "least": "2", "most": "5", "kind-topics": "3"}


@pytest.fixture
def reader(newsroom, origin):
    newsroom.add_source(
        feed_of(origin, "flu", ("&lt;script&gt;alert(1)&lt;/script&gt; is code", "So it is."))
    )
    reader = newsroom.add_reader()
    newsroom.run()
    return reader


@pytest.fixture
def teacher(newsroom, app):
    """Of the group Mine. Posts a form as a browser would."""
    for name in ("Mine", "Theirs"):
        newsroom.write(save_group, Group(name))
    newsroom.write(accounts.save_account, accounts.Account("teacher", groups=("Mine",)))
    client = app.test_client()
    with client.session_transaction() as session:
        session["token"] = newsroom.write(accounts.issue_token, accounts.Purpose.SESSION, "teacher")
    token = LexborHTMLParser(client.get("/digest/").text).css_first("[name=csrf_token]").attrs["value"]
    client.send = lambda path, **fields: client.post(f"/digest{path}", data={"csrf_token": token, **fields})
    return client


def test_the_pages_load_no_model_and_none_of_the_extras_libraries():
    heavy = {"trafilatura", "feedparser", "poesia.models.topics.encoder"}
    code = f"import sys, poesia.digest.pages; print(set(sys.modules) & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"


def test_a_scanner_that_follows_every_link_changes_nothing(newsroom, reader, web):
    links = [f"{newsroom.link(reader)}/vote/{item.id}?vote=1" for item in newsroom.items(reader)]
    for link in [*links, newsroom.link(reader), newsroom.link(reader, "unsubscribe")]:
        reply = web.get(link)
        assert reply.status_code == web.head(link).status_code == 200
        assert "<script" not in reply.text and "Set-Cookie" not in reply.headers
    assert [item.vote for item in newsroom.items(reader)] == [0, 0]
    assert newsroom.write(find_reader, reader.id).subscribed


def test_a_vote_can_be_changed_and_withdrawn_by_its_reader_alone(newsroom, reader, web):
    path = f"/vote/{newsroom.items(reader)[0].id}"
    for vote in (1, -1, 0):
        assert web.post(newsroom.link(reader) + path, data={"vote": vote}).status_code == 303
        assert newsroom.items(reader)[0].vote == vote
    assert web.post(newsroom.link(reader) + path, data={"vote": 9}).status_code == 400
    assert web.post(newsroom.link(newsroom.add_reader()) + path, data={"vote": 1}).status_code == 404


def test_one_click_unsubscribes(newsroom, web):
    reader = newsroom.add_reader("class4@school.test")
    web.post(newsroom.link(reader, "unsubscribe"), data={"List-Unsubscribe": "One-Click"})
    assert not newsroom.write(find_reader, reader.id).wants_mail


def test_a_link_opens_only_its_own_door_for_its_own_reader(newsroom, web):
    reader, other = newsroom.add_reader(), newsroom.add_reader()
    for link in (
        newsroom.link(reader, "feed").replace("/feed/", "/read/"),
        newsroom.link(reader).replace(f"/{reader.id}.", f"/{other.id}."),
        "/digest/read/99999999999999999999.é",
    ):
        assert web.get(link).status_code == 404


def test_the_atom_feed_is_text_and_gives_no_way_in(newsroom, reader, web):
    body = web.get(newsroom.link(reader, "feed")).data
    feed = feedparser.parse(io.BytesIO(body))
    assert (feed.version, feed.bozo) == ("atom10", False) and b"/read/" not in body
    assert [entry.link for entry in feed.entries] == [item.url for item in newsroom.items(reader)]
    assert not ElementTree.fromstring(body).findall(".//{*}script")


def test_the_atom_feed_names_no_interest(newsroom, origin, web):
    newsroom.add_source(feed_of(origin, "flu"))
    reader = newsroom.add_reader(keywords={"hospitals": 3})
    newsroom.run()
    assert "your keyword “hospitals”" in web.get(newsroom.link(reader)).text
    assert "hospitals" not in web.get(newsroom.link(reader, "feed")).text


def test_a_page_denied_later_leaves_the_digest(newsroom, reader, web):
    denied, kept = newsroom.items(reader)
    newsroom.write(add_rule, Rule(Action.BLOCK, *site_and_page(denied.url)))
    for door in ("read", "feed"):
        text = web.get(newsroom.link(reader, door)).text
        assert f'"{kept.url}"' in text and f'"{denied.url}"' not in text


def test_a_reader_edits_their_profile(newsroom, web):
    reader, source = newsroom.add_reader(), newsroom.add_source("https://paper.test/rss")
    form = PROFILE | {f"source-{source.id}": "3", "pause_until": "2027-01-06"}
    form |= {"like": [SPORT, ECONOMY], f"topic-{SPORT}": "1", "never": ECONOMY}
    form |= {"keywords": "volcans, Mars,", "keyword-volcans": "2", "never-keywords": "araignées"}
    form |= {"wanted-0": [HEALTH, SCIENCE, ""], "unwanted-0": SPORT, "joint-0": "all", "compound-0": "3"}
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form, follow_redirects=True)
    assert "Enregistré" in reply.text
    assert Profile.from_json(newsroom.write(find_reader, reader.id).profile) == Profile(
        "fr",
        {str(source.id): 3},
        {SPORT: 1, ECONOMY: 0},
        [Compound([HEALTH, SCIENCE], True, [SPORT], 3)],
        {"volcans": 2, "Mars": 3, "araignées": 0},
        {"sources": 1, "topics": 3, "keywords": 3},
        *([0, 4], 2, 5, "", "2027-01-06"),
    )
    assert "Santé ET Science et technologie, SAUF Sport" in web.get(newsroom.link(reader)).text


@pytest.mark.parametrize(
    "slip",
    [{"least": "6"}, {"most": "many"}, {"days": []}, {"pause_from": "1/2/2027"}, {"pause_from": "20270102"}],
)
def test_a_slip_is_explained_and_loses_nothing(newsroom, web, slip):
    reader = newsroom.add_reader()
    form = PROFILE | {"keywords": "volcans"} | slip
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form)
    assert reply.status_code == 400 and 'role="alert"' in reply.text and 'value="volcans"' in reply.text
    assert newsroom.write(find_reader, reader.id) == reader


def test_a_keyword_that_the_filter_refuses_is_neither_saved_nor_shown(newsroom, web):
    reader = newsroom.add_reader()
    form = PROFILE | {"keywords": "volcans, free porn videos"}
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form)
    assert "were taken out" in reply.text and 'value="volcans"' in reply.text and "porn" not in reply.text
    assert newsroom.write(find_reader, reader.id) == reader


def test_keywords_are_not_saved_while_the_filter_fails(newsroom, web, monkeypatch):
    async def fail(*_, **__):
        return Verdict.unjudged(OSError())

    monkeypatch.setattr(newsroom.gate.engine, "judge", fail)
    reader = newsroom.add_reader()
    form = PROFILE | {"keywords": "volcans"}
    assert "could not be checked" in web.post(f"{newsroom.link(reader)}/profile", data=form).text
    assert newsroom.write(find_reader, reader.id) == reader


@pytest.mark.parametrize(
    "flood",
    [
        {"keywords": ",".join(map(str, range(10_000)))},
        {"wanted-0": list(TOPICS), "compound-0": "3"},
        {"unwanted-0": list(TOPICS), "compound-0": "3"},
    ],
)
def test_a_flood_of_interests_is_refused_briefly(newsroom, web, flood):
    reply = web.post(f"{newsroom.link(newsroom.add_reader())}/profile", data=PROFILE | flood)
    assert reply.status_code == 400 and len(reply.data) < 200_000


def test_staff_pages_need_a_sign_in_and_a_token(web, teacher):
    assert {web.get(f"/digest/{path}").status_code for path in ("", "sources", "sources/export")} == {303}
    assert teacher.post("/digest/", data={"name": "A", "email": "", "group": "Mine"}).status_code == 400


def test_a_teacher_acts_on_the_readers_of_their_own_groups(newsroom, teacher):
    theirs, fields = newsroom.add_reader(group="Theirs"), {"name": "Year 5", "email": "", "language": "es"}
    assert "Class 4" not in teacher.get("/digest/").text
    for reply in (
        teacher.get(f"/digest/readers/{theirs.id}"),
        teacher.send(f"/readers/{theirs.id}", **fields, group="Mine"),
        teacher.send(f"/readers/{theirs.id}/remove"),
        teacher.send("/", **fields, group="Theirs"),
    ):
        assert reply.status_code == 403
    assert "not one mail address" in teacher.send("/", **fields | {"email": "year 5"}, group="Mine").text
    teacher.send("/", **fields, group="Mine")
    _, mine = newsroom.write(all_readers)
    assert newsroom.link(mine) in teacher.get(f"/digest/readers/{mine.id}").text
    teacher.send(f"/readers/{mine.id}", **fields, group="Mine", renew="on")
    assert teacher.get(newsroom.link(mine)).status_code == 404
    teacher.send(f"/readers/{mine.id}/remove")
    assert newsroom.write(all_readers) == [theirs]


def test_a_teacher_acts_on_the_sources_of_their_own_groups(newsroom, teacher):
    everyones, fields = newsroom.add_source("https://a.test/"), {"paper": "", "section": ""}
    newsroom.add_source("https://theirs.test/", group="Theirs")
    assert teacher.send(f"/sources/{everyones.id}/remove").status_code == 403
    assert teacher.send("/sources", url="b.test", audience="school", **fields).status_code == 403
    assert teacher.send("/sources", url="ftp://b.test", audience="group:Mine", **fields).status_code == 400
    teacher.send("/sources", url="b.test/rss", audience="group:Mine", **fields)
    upload = io.BytesIO(write_opml([Source("https://c.test/")])), "feeds.opml"
    teacher.send("/sources/import", file=upload, audience="group:Mine")
    exported = read_opml(teacher.get("/digest/sources/export").data).sources
    assert [source.url for source in exported] == ["https://a.test/", "https://b.test/rss", "https://c.test/"]
    teacher.send(f"/sources/{newsroom.write(all_sources)[1].id}/remove")
    assert "b.test" not in teacher.get("/digest/sources").text


def as_a_browser_sends(markup):
    form, sent = LexborHTMLParser(markup).css_first("form"), {}
    for field in form.css("input[name]:not([type=checkbox], [type=radio]), input[checked], select"):
        chosen = field.css_first("[selected]") or field.css_first("option") or field
        sent.setdefault(field.attrs["name"], []).append(chosen.attrs.get("value") or "")
    return sent


def test_saving_an_untouched_form_changes_nothing(newsroom, web):
    wishes = {"topics": {SPORT: 1, ECONOMY: 0, "20000418": 2}, "keywords": {"volcanoes": 2, "spiders": 0}}
    reader = newsroom.add_reader("a@school.test", compounds=[Compound([HEALTH], True, [SPORT], 2)], **wishes)
    link = f"{newsroom.link(reader)}/profile"
    assert web.post(link, data=as_a_browser_sends(web.get(link).text)).status_code == 303
    assert newsroom.write(find_reader, reader.id) == reader


def test_a_primary_reader_sees_what_is_left_out_and_can_let_it_in(newsroom, web):
    newsroom.write(save_group, Group("Year 4", "primary"))
    link = f"{newsroom.link(newsroom.add_reader(group='Year 4'))}/profile"
    form = as_a_browser_sends(web.get(link).text)
    assert form["never"] == [CRIME, WAR]
    web.post(link, data=form | {"never": [WAR]})
    assert as_a_browser_sends(web.get(link).text)["never"] == [WAR]


def test_unsubscribing_stops_the_address_and_no_old_tab_undoes_it(newsroom, web):
    reader, twin, other = map(newsroom.add_reader, ("a@school.test", "A@school.test", "b@school.test"))
    link = f"{newsroom.link(reader)}/profile"
    old_tab = as_a_browser_sends(web.get(link).text)
    web.post(newsroom.link(twin, "unsubscribe"))
    assert web.post(link, data=old_tab).status_code == 303
    assert [each.id for each in newsroom.write(all_readers) if each.wants_mail] == [other.id]
    web.post(link, data=as_a_browser_sends(web.get(link).text) | {"subscribed": "on"})
    assert newsroom.write(find_reader, reader.id).wants_mail


def test_a_double_click_adds_and_erases_one_reader(newsroom, teacher):
    fields = {"name": "Year 5", "email": "y5@school.test", "language": "es", "group": "Mine"}
    first, second = (teacher.send("/", **fields).location for _ in range(2))
    [reader] = newsroom.write(all_readers)
    assert first == second
    assert [teacher.send(f"/readers/{reader.id}/remove").status_code for _ in range(2)] == [303, 303]


def test_a_teacher_tries_a_feed_and_previews_a_digest_and_nothing_is_kept(newsroom, origin, teacher):
    fields = {"url": feed_of(origin, "flu", "final"), "paper": "", "section": "", "audience": "group:Mine"}
    tried = teacher.send("/sources", **fields, **{"try": ""}).text
    assert STORIES["flu"][1] in tried and STORIES["final"][1] in tried and not newsroom.write(all_sources)
    teacher.send("/sources", **fields)
    newsroom.add_source(origin.publish("", status=404, host="127.0.0.1"))
    reader = newsroom.add_reader(group="Mine", topics={SPORT: 0})
    teacher.environ_base["HTTP_ACCEPT_LANGUAGE"] = "it"
    previewed = teacher.send(f"/readers/{reader.id}/preview").text
    assert STORIES["flu"][1] in previewed and STORIES["final"][1] not in previewed
    assert newsroom.items(reader) == newsroom.write(articles_since, 0) == []
    newsroom.run()
    for text in (previewed, teacher.get("/digest/sources").text):
        assert "A questo indirizzo" in text and "status 404" not in text
