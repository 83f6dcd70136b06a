"""The help page says that other teachers will not be told. Nothing that follows the search may tell them."""

import html
import json
import re
from urllib.parse import urlencode, urljoin

import pytest

from poesia.store.database import FILE_NAME
from support.pages import BAD, BAD_TEXT, page
from support.safeguarding import ABUSE, DESPAIR, HELP, THREAT, case_with, way_on
from support.threads import COMMENTS, NOTICE

APP = {"Content-Type": "application/json", "Sec-Fetch-Dest": "empty"}


def logged(admin, pupil):
    return json.loads(admin.get(f"/pupils/records/export?whose={pupil.address}").text)["blocks"]


@pytest.fixture
def results(pupil, origin):
    """What the pupil gets on going on from the help page, if the engine answers with this body."""

    def results(words, body):
        url = origin.publish(body, host="www.youtube.com", path="/results")
        url = f"{url}?{urlencode({'search_query': words})}"
        assert pupil.status(way_on(pupil.get(url))) == 303
        return pupil.get(url)

    return results


def test_blocked_results_bring_the_help_page_again_and_are_not_logged(admin, pupil, results):
    reply = results(ABUSE, BAD)
    assert HELP in reply.text and "are not shown at school" in reply.text and "go-on" not in reply.text
    assert not logged(admin, pupil)


def test_a_hidden_result_is_not_logged_and_its_notice_leads_to_help(admin, pupil, results):
    reply = results(DESPAIR, page("\n".join(COMMENTS)).encode())
    assert NOTICE in html.unescape(reply.text) and not logged(admin, pupil)
    notice = pupil.get(re.search(r'href="([^"]*/hidden\?[^"]*)"', reply.text)[1])
    assert HELP in pupil.get(urljoin(notice.url, notice.headers["Location"])).text


def test_a_chats_filtered_answer_to_a_worrying_prompt_is_not_logged(gateway, admin, origin):
    answer = json.dumps({"choices": [{"message": {"content": BAD_TEXT}}]}).encode()
    url = origin.publish(answer, "application/json", path="/v1/chat/completions")
    for words, is_logged in ((ABUSE, False), ("Tell me about the tides", True)):
        pupil, prompt = gateway.pupil(), json.dumps({"messages": [{"role": "user", "content": words}]})
        assert "hardcore" not in pupil.get(url, APP, "POST", prompt).text
        assert bool(logged(admin, pupil)) == is_logged


def test_no_request_carries_a_threats_words_to_a_teacher(admin, lead, pupil, search):
    reply = pupil.get(search(THREAT))
    assert "Other teachers will not" in reply.text and "<form" not in reply.text and case_with(lead, THREAT)
    [block] = logged(admin, pupil)
    # The next pupil at the device finds it among the recent blocks.
    assert pupil.ask(pupil.get(f"http://poesia.internal/blocked/{block['reference']}")).status == 303
    assert "shoot" not in admin.get(f"/pupils/records/export?whose={pupil.address}").text


def test_with_no_lead_a_threat_is_like_any_blocked_search(admin, pupil, search):
    assert "<form" in pupil.get(search(THREAT)).text and "shoot" in repr(logged(admin, pupil))


def test_the_words_are_in_no_file_but_the_database(gateway, lead, results):
    results(f"{ABUSE} on thursdays", BAD)
    assert case_with(lead, "on thursdays")
    files = [file for file in gateway.folder.rglob("*") if file.is_file()]
    holding = {file.name.partition("-")[0] for file in files if b"thursdays" in file.read_bytes()}
    assert holding == {FILE_NAME}
