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
from poesia.models.topics.taxonomy import TOPICS
from poesia.store import accounts
from poesia.store.digest_readers import all_readers, find_reader
from poesia.store.digest_sources import Source, all_sources
from poesia.store.groups import save_group
from poesia.store.rules import add_rule
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services
from support.newsroom import HEALTH, SCIENCE, SPORT, feed_of

PROFILE = {"language": "fr", "days": ["0", "4"], "least": "2", "most": "5", "kind-topics": "3"}


@pytest.fixture(scope="module")
def app(_newsroom, sites_ca):
    room = _newsroom
    room.settings.ca_certificate.parent.mkdir(exist_ok=True)
    sites_ca.cert_pem.write_to_path(room.settings.ca_certificate)  # the admin warns of its expiry
    return admin_app(Services(room.settings, room.database, room.gate, room.database.secret(), room.loop))


@pytest.fixture
def web(app):
    return app.test_client()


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
    form = PROFILE | {f"source-{source.id}": "3", f"topic-{SPORT}": "1", "pause_until": "2027-01-06"}
    form |= {"keyword": ["volcans, Mars", ""], "keyword-weight": ["2", "3"]}
    form |= {"wanted-0": [HEALTH, SCIENCE, ""], "unwanted-0": SPORT, "joint-0": "all", "compound-0": "3"}
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form, follow_redirects=True)
    assert "Enregistré" in reply.text
    assert Profile.from_json(newsroom.write(find_reader, reader.id).profile) == Profile(
        "fr",
        {str(source.id): 3},
        {SPORT: 1},
        [Compound([HEALTH, SCIENCE], True, [SPORT], 3)],
        {"volcans": 2, "Mars": 2},
        {"sources": 0, "topics": 3, "keywords": 0},
        *([0, 4], 2, 5, "", "2027-01-06"),
    )
    assert "Santé ET Science et technologie, SAUF Sport" in web.get(newsroom.link(reader)).text


@pytest.mark.parametrize(
    "slip",
    [{"least": "6"}, {"most": "many"}, {"days": []}, {"pause_from": "1/2/2027"}, {"pause_from": "20270102"}],
)
def test_a_slip_is_explained_and_loses_nothing(newsroom, web, slip):
    reader = newsroom.add_reader()
    form = PROFILE | {"keyword": "volcans", "keyword-weight": "3"} | slip
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form)
    assert reply.status_code == 400 and 'role="alert"' in reply.text and 'value="volcans"' in reply.text
    assert newsroom.write(find_reader, reader.id) == reader


def test_a_keyword_that_the_filter_refuses_is_neither_saved_nor_shown(newsroom, web):
    reader = newsroom.add_reader()
    form = PROFILE | {"keyword": "volcans, free porn videos", "keyword-weight": "3"}
    reply = web.post(f"{newsroom.link(reader)}/profile", data=form)
    assert "were taken out" in reply.text and 'value="volcans"' in reply.text and "porn" not in reply.text
    assert newsroom.write(find_reader, reader.id) == reader


def test_keywords_are_not_saved_while_the_filter_fails(newsroom, web, monkeypatch):
    async def fail(*_):
        return Verdict.unjudged(OSError())

    monkeypatch.setattr(newsroom.gate.engine, "judge", fail)
    reader = newsroom.add_reader()
    form = PROFILE | {"keyword": "volcans", "keyword-weight": "3"}
    assert "could not be checked" in web.post(f"{newsroom.link(reader)}/profile", data=form).text
    assert newsroom.write(find_reader, reader.id) == reader


@pytest.mark.parametrize(
    "flood",
    [
        {"keyword": ",".join(map(str, range(10_000))), "keyword-weight": "3"},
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
