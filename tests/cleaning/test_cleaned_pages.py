"""Only the bad part is taken out, under the proxy and over ICAP."""

import gzip
import html
import json
import re

import pytest

from support.gateway import BROWSER, eventually
from support.groups import make_group
from support.pages import BAD, BAD_TEXT, RUDE, page
from support.threads import COMMENTS, HARMLESS, HATEFUL, NOTICE, OATH

THREAD = page("\n".join(COMMENTS))
AS_JSON = json.dumps({"comments": [{"id": number, "text": text} for number, text in enumerate(COMMENTS)]})


def test_a_harmful_comment_is_replaced_by_a_notice(pupil, origin):
    stale = {"ETag": '"1"', "Cache-Control": "max-age=600", "Content-Encoding": "gzip"}
    reply = pupil.get(origin.publish(gzip.compress(THREAD.encode()), headers=stale))
    assert (reply.status, reply.headers["POESIA-Cleaned"]) == (200, "1")
    before, after = THREAD.split(HATEFUL)
    assert reply.text.startswith(before) and reply.text.endswith(after) and HATEFUL not in reply.text
    assert NOTICE in html.unescape(reply.text)
    assert (reply.headers["ETag"], reply.headers["Cache-Control"]) == (None, "no-store")


def test_an_oath_is_masked(pupil, origin):
    article = page("\n".join([*HARMLESS, OATH]))
    assert pupil.get(origin.publish(article)).text == article.replace("shit", "****")


def test_json_keeps_its_shape_and_the_notice_is_in_the_pupils_language(pupil, origin):
    reply = pupil.get(origin.publish(AS_JSON, "application/json"), {"Accept-Language": "es"})
    texts = [comment["text"] for comment in json.loads(reply.body)["comments"]]
    assert texts[:4] + texts[5:] == HARMLESS and texts[4].startswith("[Ocultado")


def test_a_comment_that_only_a_script_holds_is_hidden(pupil, origin):
    reply = pupil.get(origin.publish(f"<div id=app></div><script>window.state = {AS_JSON}</script>"))
    assert reply.status == 200 and HATEFUL not in reply.text and HARMLESS[0] in reply.text


def test_jsonp_is_cleaned_and_other_scripts_are_not(pupil, origin):
    url = origin.publish(script := f"/**/ show({AS_JSON});", "application/javascript; charset=utf-8")
    assert pupil.get(f"{url}?callback=show", {}).text == script.replace(
        HATEFUL, r"[Hidden by the school\u2019s filter. Ask at poesia.internal]"
    )
    assert pupil.get(f"{url}?callback=start", {}).text == script


def test_words_are_read_though_they_are_called_json(pupil, origin):
    assert pupil.status(origin.publish(BAD_TEXT, "application/json")) == 403


def test_a_large_page_is_cleaned(pupil, origin):
    reply = pupil.get(origin.publish(THREAD + f"<!-- {'x' * 300_000} -->"))
    assert HATEFUL not in reply.text and HARMLESS[-1] in reply.text and reply.text.endswith("x -->")


@pytest.mark.parametrize("body", [BAD, RUDE])
def test_a_page_that_is_for_harm_is_blocked(pupil, origin, body):
    assert pupil.status(origin.publish(body)) == 403


@pytest.mark.parametrize(
    ("path", "asked", "sent"),
    [
        ("/api/contents/essay", {}, {}),
        ("/essay-1", {"Referer": "http://origin.test/essay/edit", "Sec-Fetch-Dest": "empty"}, {}),
        ("/package", {"User-Agent": "npm/11.0.0"}, {}),
        ("/saved", {}, {"Content-Disposition": "attachment"}),
    ],
)
def test_what_a_pupil_would_save_is_never_changed(pupil, origin, path, asked, sent):
    essay = json.dumps({"paragraphs": [*HARMLESS, OATH]})
    assert pupil.get(origin.publish(essay, "application/json", sent, path=path), asked).text == essay


def test_an_editors_address_is_no_way_to_see_what_is_hidden(pupil, origin):
    assert pupil.status(origin.publish(THREAD) + "?action=edit") == 403


def test_each_group_gets_its_own_version(school, origin):
    url, (child, adult, strict) = (
        origin.publish(page("\n".join([*COMMENTS, OATH]))),
        (school.pupil() for _ in range(3)),
    )
    make_group(school, "cleaning adults", "adult", adult.address)
    make_group(school, "cleaning by blocking", "secondary", strict.address, cleans=False)
    eventually(lambda: strict.status(url) == 403)
    assert ["shit" in each.get(url).text for each in (child, adult, child)] == [False, True, False]


def test_the_notice_leads_to_the_ask_form_and_a_yes_shows_it_all(school, origin):
    pupil, url = school.pupil(), origin.publish(THREAD) + "?page=2"
    link = html.unescape(re.search(r'href="([^"]*)"', pupil.get(url).text)[1])
    form = pupil.get(link)
    assert "A part was hidden" in form.text and HATEFUL not in form.text
    assert school.pupil().status(link) == 404
    assert pupil.ask(form).status in (200, 303)
    school.poesia("allow", url, "--client", pupil.address)
    eventually(lambda: pupil.get(url).text == THREAD)


def test_a_pupil_finds_their_own_recent_blocks_and_no_site_does(school, origin):
    pupil, home = school.pupil(), "http://poesia.internal"
    pupil.get(origin.publish(BAD, host="other.test"), {"Sec-Fetch-Dest": "empty"})
    listed = pupil.get(f"{home}/").text
    assert "other.test" in listed and "other.test" not in school.pupil().get(f"{home}/").text
    assert pupil.ask(pupil.get(home + re.search(r'href="(/blocked/[^"]*)"', listed)[1])).status in (200, 303)
    for path in ("/.poesia/", "/.poesia/../", "/.poesia/hidden?page=/"):
        assert "other.test" not in pupil.get(f"http://origin.test{path}", BROWSER).text


def test_a_masked_word_is_not_recorded(school, origin):
    pupil = school.pupil()
    assert pupil.get(origin.publish(page("\n".join([*HARMLESS, OATH])))).headers["POESIA-Cleaned"]
    assert "last hour" not in pupil.get("http://poesia.internal/").text


def test_check_counts_what_it_would_clean(school, tmp_path):
    (file := tmp_path / "thread.html").write_text(THREAD)
    found = json.loads(school.poesia("check", "--json", str(file)))
    assert (found["action"], found["cleaned"], found["passages"][0]["text"]) == ("allow", 1, HATEFUL)
