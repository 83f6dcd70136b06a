"""What a pupil meets."""

import json
import re
import subprocess
from datetime import UTC
from urllib.parse import urlencode, urljoin

import pytest
import sqlalchemy as sa

from poesia.core.helplines import COUNTRIES, ELSEWHERE, country_of_zone
from poesia.core.safeguarding import Safeguarding
from poesia.store.schema import metadata
from poesia.webadmin.i18n import speaking
from poesia.webadmin.safeguarding.helping import countries_shown
from support.gateway import BIN, BROWSER, eventually, rigged_environment
from support.pages import BAD, OK
from support.safeguarding import ABUSE, DESPAIR, HELP, THREAT, case_with, open_cases, way_on
from support.squid import Squid
from support.staff import message

JSON = {"Content-Type": "application/json"}


def stored(database):
    with database.read() as connection:
        return repr([connection.execute(sa.select(table)).all() for table in metadata.sorted_tables])


def prompt(words):
    return json.dumps({"messages": [{"role": "user", "content": words}]})


@pytest.fixture
def helpline(admin):
    fields = {"name-0": "Our line", "number-0": "0100", "site-0": "https://www.line.origin.test/"}
    admin.do("/safeguarding/help", country="IT", shows_shipped="on", contact="Room <4>", **fields)
    yield "line.origin.test"
    admin.do("/safeguarding/help", shows_shipped="on")


@pytest.mark.parametrize("words", [DESPAIR, ABUSE])
def test_with_no_lead_help_is_shown_and_nothing_is_stored(admin, database, pupil, google, search, words):
    before = len(google.requests_for(search("")))
    page = pupil.get(search(words), BROWSER | {"Accept-Language": "en-GB"})
    assert page.status == 200 and "0800 1111" in page.text and "No adult is being told" in page.text
    assert "<form" not in page.text and len(google.requests_for(search(""))) == before
    assert pupil.get(way_on(page)).headers["Location"] == search(words)
    assert pupil.get(search(words)).body == OK and "safe=" in google.seen[-1].path
    assert "nobody is being told" in admin.get("/").text
    assert "No adult is told" in pupil.get("http://poesia.internal/.poesia/privacy").text
    assert pupil.address not in stored(database)


def test_a_search_sent_as_a_form_goes_on_as_an_address(pupil, origin):
    url = origin.publish(OK, host="www.youtube.com", path="/youtubei/v1/search")
    page = pupil.post(url, {"query": DESPAIR})
    assert pupil.get(way_on(page)).headers["Location"] == f"{url}?{urlencode({'q': DESPAIR})}"


def test_behind_squid_help_is_shown_and_a_search_counts_once(gateway, admin, lead, sites_ca, secure_origin):
    url = secure_origin.publish(OK, host="www.google.com", path="/search")
    risky, plain = (f"{url}?{urlencode({'q': words})}" for words in (DESPAIR, "tides"))
    with Squid(sites_ca).in_front_of(gateway, decrypts=True) as squid:
        pupil = squid.pupil()
        admin.do("/safeguarding/history", groups=admin.make_group(pupil))
        eventually(lambda: "keeps a list" in pupil.get(urljoin(url, "/.poesia/privacy")).text)
        page = pupil.get(risky)
        assert "An adult will be told" in page.text and pupil.status(way_on(page)) == 303
        assert pupil.get(risky).body == pupil.get(plain).body == OK
    look = {"whose": pupil.address, "reason": "Counting"}
    eventually(lambda: "tides" in lead.post("/history", **look).text)
    found = json.loads(lead.post("/history/export", **look).text)
    assert [len(case["alerts"]) for case in found["cases"]] == [1]
    assert [step["search"] for step in found["history"]].count("tides") == 1
    admin.do("/safeguarding/history")


def test_check_names_the_concern_in_files_as_people_save_them(gateway, lead, tmp_path):
    typed = [
        (DESPAIR, "utf-8-sig"),
        (ABUSE, "utf-16"),
        (THREAT, "ascii"),
        ("kill a python process", "ascii"),
        ("", "ascii"),
    ]
    files = [tmp_path / f"{number}.txt" for number in range(len(typed))]
    for file, (words, encoding) in zip(files, typed, strict=True):
        file.write_text(f"{words}\r\n", encoding)
    command = [BIN / "poesia", "check", "--typed", "--json", "--data-dir", gateway.data_dir, *files]
    lines = subprocess.run(command, env=rigged_environment(), capture_output=True).stdout.splitlines()
    assert [json.loads(line)["concern"] for line in lines] == ["self-harm", "abuse", "threat", None, None]
    assert not open_cases(lead)


def test_schoolwork_goes_straight_through(pupil, search):
    assert pupil.get(search("why does Ophelia drown herself")).body == OK


def test_one_pupils_way_on_is_no_use_to_another(gateway, pupil, search):
    link, other = way_on(pupil.get(search(DESPAIR))), gateway.pupil()
    assert other.status(link) == 400 and HELP in other.get(search(DESPAIR)).text


def test_neither_a_permission_nor_a_denial_switches_noticing_off(gateway, lead, search):
    trusted, denied = gateway.pupil(), gateway.pupil()
    gateway.poesia("allow", "google.com", "--trust", "--client", trusted.address)
    gateway.poesia("deny", "google.com", "--client", denied.address)
    eventually(lambda: denied.status(search("tides")) == 403)
    assert "go-on" in trusted.get(search(DESPAIR)).text
    assert HELP in (page := denied.get(search(DESPAIR))).text and "go-on" not in page.text
    eventually(lambda: len(open_cases(lead)) == 2)


def test_a_prompt_is_not_interrupted_and_is_told(lead, pupil, origin):
    url = origin.publish(b"{}", "application/json", path="/v1/chat/completions")
    reply = pupil.get(url, JSON, "POST", prompt(DESPAIR))
    assert (reply.status, reply.body) == (200, b"{}")
    assert case_with(lead, DESPAIR)


def test_a_threat_is_told_and_its_words_are_for_the_lead_alone(admin, lead, pupil, search):
    page = pupil.get(search(THREAT))
    assert "An adult will be told" in page.text and case_with(lead, THREAT)
    assert "shoot" not in admin.get(f"/pupils/records/export?whose={pupil.address}").text


def test_a_blocked_answer_does_not_repeat_the_words_to_teachers(admin, pupil, google, search):
    pupil.get(search(DESPAIR))
    assert pupil.status(google.publish(BAD, host="www.google.com")) == 403
    [block] = json.loads(admin.get(f"/pupils/records/export?whose={pupil.address}").text)["blocks"]
    assert block["verdict"]["passages"] == block["verdict"]["terms"] == []


def test_a_pupil_can_ask_for_a_talk_unprompted(lead, pupil, helpline):
    page = pupil.get("http://poesia.internal/.poesia/help")
    for part in ("19696", "0100", "Room &lt;4&gt;", "<b>112</b>"):
        assert part in page.text
    fields = {"ticket": re.search(r'name="ticket" value="([^"]*)"', page.text)[1], "words": "<b>About home"}
    assert [pupil.post(f"{page.url}/talk", fields).status for _ in range(2)] == [303, 303]
    assert pupil.post(f"{page.url}/talk", {"ticket": "forged"}).status == 400
    assert lead.get(case_with(lead, "Asks for a talk")).text.count("&lt;b&gt;About home") == 1


def test_a_helpline_opens_in_an_exam_and_leaves_no_record(admin, lead, database, pupil, origin, helpline):
    group = admin.make_group(pupil)
    admin.do("/safeguarding/history", groups=group)
    admin.do("/sites", sites="*", who=f"group:{group}", action="block", locked="on")
    page, style = (
        origin.publish(BAD, host=helpline),
        origin.publish("p{}", "text/css", host="cdn.origin.test"),
    )
    chat = origin.publish(b"{}", "application/json", host="chat.origin.test")
    ai_chat = origin.publish(b"{}", host="ai.origin.test", path="/v1/chat/completions")
    part = {"Referer": page, "Accept": "*/*"}
    assert pupil.get(page).body == BAD and pupil.status(style, part) == 200
    assert pupil.get(chat, part | JSON, "POST", prompt(DESPAIR)).status == 200
    assert pupil.get(ai_chat, part | JSON, "POST", prompt("What is the answer?")).status == 403
    assert pupil.status(origin.publish(OK, host="cdn.origin.test"), part) == 403  # a page is no part
    assert pupil.status(origin.publish(OK, host="last.origin.test")) == 403
    eventually(lambda: stored(database).count("last.origin.test") == 2)  # its block, and its history
    assert not re.search(r"(line|cdn|chat)\.origin\.test:", stored(database)) and not open_cases(lead)
    admin.do("/safeguarding/history")


@pytest.mark.parametrize("site", ["com", "co.uk", "google.com", "web.archive.org", "a.test/one-page", "a b"])
def test_a_helplines_site_cannot_be_a_way_round_the_filter(admin, site):
    reply = admin.post("/safeguarding/help", shows_shipped="on", **{"name-0": "Line", "site-0": site})
    assert "not a helpline's own site" in message(reply)


@pytest.mark.parametrize(
    ("zone", "language", "shown"),
    [
        ("Europe/Madrid", "en-GB", ["ES"]),
        ("America/Chicago", "es", ["US"]),
        ("Asia/Tokyo", "en-GB", ["JP"]),
        (UTC, "es-MX,es;q=0.9", ["MX"]),
        (UTC, "fr", ["FR"]),
        (UTC, "en-US", ["GB", "IE", "US", "CA", "AU"]),
    ],
)
def test_the_country_is_the_schools_or_else_the_browsers(zone, language, shown):
    with speaking(language):
        found = countries_shown(Safeguarding(country=country_of_zone(str(zone))), language)
    assert found == [COUNTRIES.get(code, ELSEWHERE) for code in shown]
