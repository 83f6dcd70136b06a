"""Nothing opens a locked list, and a teacher cannot open malware."""

import ssl

import pytest

from poesia.core.policy import Policy
from poesia.core.school import School
from poesia.core.settings import Settings
from poesia.engine.locks import Locks
from support.gateway import eventually
from support.icap import Icap
from support.pages import BAD, OK
from support.staff import ask, message


@pytest.fixture
def add_list(gateway, tmp_path):
    def add_list(text, category, *options):
        (file := tmp_path / "entries.txt").write_text(text)
        return gateway.poesia(
            "lists", "import", str(file), "--category", category, "--name", "ours", *options
        )

    yield add_list
    gateway.poesia("lists", "remove", "ours")


def is_closed(reply):
    return reply.status == 403 and "A teacher cannot open" in reply.text and "<form" not in reply.text


def test_nothing_opens_it_and_nothing_shows_it(gateway, admin, pupil, origin, add_list):
    url, group = (
        origin.publish(OK, host="sealed.origin.test"),
        admin.make_group(pupil, offers_adult_mode="on"),
    )
    assert "sealed" not in (said := add_list("sealed.origin.test\nsealed ^^ junk\n", "illegal", "--locked"))
    assert "line 2" in said and "locked for everyone" in said
    assert is_closed(page := pupil.get(url)) and "sealed" not in page.text
    assert is_closed(pupil.get(f"http://web.archive.org/web/2020/{url}"))
    for path in ("/blocks", "/blocks/export", f"/pupils/records/export?whose={pupil.address}", "/lists"):
        assert (reply := admin.get(path)).status == 200 and "sealed" not in reply.text
    assert "An address on a locked list" in admin.get("/blocks").text

    assert "locked list" in admin.do("/sites", sites=url, who=f"group:{group}", action="allow", locked="on")
    gateway.poesia("allow", "sealed.origin.test", "--trust")
    admin.do(f"/groups/strictness?group={group}", **{"cost:illegal": "0"})
    admin.do("/adults", client=pupil.address)
    add_list("sealed.origin.test\n", "illegal")
    assert is_closed(pupil.get(url)) and not origin.requests_for(url)
    locks = Locks(Settings(data_dir=gateway.data_dir, skip_filter=("lists",)))
    assert locks.verdict_on(url, Policy({}), None, School()).is_locked


def test_no_other_spelling_of_a_locked_page_opens_it(gateway, add_list):
    add_list("part.test/bad/page\npart.test/view?id=1\narchive.ph/2020/other.test", "illegal", "--locked")
    paths = [
        "x/../bad/page",
        "./bad/./page/",
        "x/%2e%2E/bad/page",
        "bad;x/page;y",
        "bad\\page",
        "./view?id=1",
    ]
    closed = [f"http://part.test/{path}" for path in paths]
    closed.append("https://translate.google.com/?u=https://archive.ph/2020/other.test")
    left_open = [
        "http://part.test/bad/./pages",
        "http://part.test/view?id=2/../view?id=1",
        "http://other.test/",
    ]
    locks = Locks(Settings(data_dir=gateway.data_dir))
    assert [url for url in closed + left_open if locks.verdict_on(url, Policy({}), None, School())] == closed


def test_a_site_is_decrypted_after_all_for_a_locked_page(admin, pupil, secure_origin, sites_ca, add_list):
    closed, other = (secure_origin.publish(OK, host="pinned.origin.test") for _ in range(2))
    admin.do("/decryption", sites="pinned.origin.test")
    with pytest.raises(ssl.SSLCertVerificationError):  # the site's own certificate comes through
        pupil.get(closed)
    add_list(f"pinned.origin.test/{closed.split('/', 3)[3]}", "illegal", "--locked")
    assert is_closed(pupil.get(closed)) and pupil.status(other) == 200


def test_squid_is_refused_a_tunnel_that_could_carry_a_locked_page(gateway, add_list):
    add_list("spliced.test/one-page", "illegal", "--locked")
    with Icap(gateway) as icap:
        answers = [icap.reqmod(f"{host}:443", "CONNECT").head for host in ("spliced.test", "other.test")]
    assert [" 403 " in head for head in answers] == [True, False]


def test_only_an_administrator_opens_malware(gateway, admin, pupil, origin, add_list):
    url, group = origin.publish(OK, host="virus.origin.test"), admin.make_group(pupil)
    teacher, rule = admin.make_teacher(group), {"who": f"group:{group}", "action": "allow"}
    reference = ask(pupil, origin.publish(BAD, host="virus.origin.test"))
    add_list("virus.origin.test", "malware")
    assert is_closed(pupil.get(url))
    assert "cannot open" in message(teacher.post("/requests", references=reference, answer="allowed"))
    assert "only an administrator" in teacher.do("/sites", sites="virus.origin.test", **rule)
    assert is_closed(pupil.get(url))
    assert (
        Locks(Settings(gateway.data_dir, locked_category=())).verdict_on(
            url, Policy({"malware": 1}), None, School()
        )
        is None
    )
    admin.do("/sites", sites="virus.origin.test", **rule)
    eventually(lambda: pupil.status(url) == 200)


def test_a_test_address_is_blocked_like_a_listed_site(admin, pupil):
    url = "http://gambling.test.poesia.internal/"
    assert "list of sites for <b>gambling" in pupil.get(url).text
    admin.make_group(pupil, preset="adult")
    eventually(lambda: pupil.status(url) == 502)
