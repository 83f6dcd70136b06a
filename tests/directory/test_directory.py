"""One gateway, with pupils in slapd and staff at an OpenID provider."""

import asyncio
import base64
import time
from contextlib import closing
from dataclasses import replace
from unittest.mock import patch

import ldap3
import pytest
import trustme
from browser.test_every_page import faults
from joserfc import jwt
from playwright.sync_api import expect, sync_playwright

from poesia.core.errors import PoesiaError
from poesia.core.school import School
from poesia.core.settings import Settings
from poesia.core.settings_sources import load_settings
from poesia.directory import passwords
from poesia.directory.following import follow_directory
from poesia.directory.ldap import PAGE, Directory, DirectoryUnavailable
from poesia.store.database import Database
from poesia.store.people import all_people
from support.browser import chromium, go_to, open_page, press
from support.directories import MANAGER, PUPILS, SECRET, SUFFIX, Provider, Slapd
from support.gateway import Gateway
from support.pages import OK, RUDE
from support.staff import NAME, PASSWORD, administrator, message

expect.set_options(timeout=30_000)
PRIMARY, ADULTS = "Year 5, Été", "Sixth form"


@pytest.fixture(scope="module")
def slapd(sites_ca):
    with Slapd(sites_ca.issue_cert("127.0.0.1")) as server:
        yield server


@pytest.fixture(scope="module")
def provider(sites_ca):
    with Provider(sites_ca.issue_cert("127.0.0.1")) as server:
        yield server


@pytest.fixture(scope="module")
def ldap_settings(slapd, sites_ca):
    account = {"ldap_user": MANAGER, "ldap_password": SECRET, "trust_ca": sites_ca.file}
    return {"ldap_url": f"ldaps://127.0.0.1:{slapd.tls_port}", "ldap_base": PUPILS, **account}


@pytest.fixture(scope="module")
def gateway(tmp_path_factory, ldap_settings, provider):
    client = {"oidc_issuer": provider.url, "oidc_client_id": "poesia", "oidc_client_secret": "secret"}
    roles = {"oidc_administrators": "IT", "oidc_teachers": "Staff"}
    with Gateway(tmp_path_factory.mktemp("directory"), **ldap_settings, **client, **roles) as running:
        yield running


@pytest.fixture(scope="module")
def admin(gateway):
    staff = administrator(gateway)
    staff.do("/groups/new", name=PRIMARY, preset="primary")
    staff.do("/groups/new", name=ADULTS, preset="adult")
    return staff


@pytest.fixture
def settings(gateway, ldap_settings):
    return load_settings(ldap_settings | {"data_dir": gateway.data_dir})


def signed_in(gateway, name, password=None):
    pupil, credentials = gateway.pupil(), f"{name}:{f'pässword of {name}' if password is None else password}"
    pupil.proxy_headers = {"Proxy-Authorization": f"Basic {base64.b64encode(credentials.encode()).decode()}"}
    return pupil


def stored_people(settings):
    with closing(Database(settings)) as database, database.read() as connection:
        return {person.label: person for person in all_people(connection).values()}


def test_a_newcomer_has_their_group_from_the_first_page_however_they_spell_their_name(
    gateway, admin, slapd, origin
):
    slapd.add_pupils("old1", mail="first.last@school.test")
    slapd.set_group(ADULTS, "old1")
    for name in ("old1", "SCHOOL\\OLD1", "old1@SCHOOL.TEST", " old1 ", "First.Last@school.test"):
        assert signed_in(gateway, name, "pässword of old1").status(origin.publish(RUDE)) == 200, name


@pytest.mark.parametrize(
    ("name", "password"),
    [
        ("p1", "wrong"),
        ("p1", ""),
        ("p*", "pässword of p1"),
        ("p1)(uid=*", "pässword of p1"),
        ("\0", "x"),
        ("manager", SECRET),
    ],
)
def test_nobody_else_browses(gateway, slapd, origin, settings, name, password):
    if not Directory(settings).with_password("p1", "pässword of p1"):
        slapd.add_pupils("p1")
    assert signed_in(gateway, name, password).status(origin.publish(OK)) == 407
    assert signed_in(gateway, "p1").status(origin.publish(OK)) == 200


def test_groups_follow_the_directory_and_nothing_else_loosens_or_removes(admin, slapd, settings):
    def group_after_reading():
        admin.do("/directory")
        return stored_people(settings)["Pupil moves"].group

    slapd.add_pupils("moves", "stays")
    slapd.set_group(ADULTS, "moves")
    assert group_after_reading() == ADULTS
    slapd.set_group(PRIMARY, "moves")
    assert group_after_reading() == PRIMARY  # the stricter of the two
    for group in (PRIMARY, ADULTS):
        slapd.set_group(group)
    slapd.set_group("Chess club", "moves")
    assert group_after_reading() == PRIMARY
    assert "Chess club" in admin.get("/directory").text

    before = stored_people(settings)
    with slapd.managed() as directory:
        directory.delete(f"uid=moves,{PUPILS}")
    admin.do("/directory")
    assert "Pupil moves" in admin.get("/directory").text.partition("No longer in the directory")[2]
    with closing(Database(settings)) as database:
        for broken in (
            {"ldap_filter": "(uid=nobody)"},
            {"ldap_base": f"ou=gone,{SUFFIX}"},
            {"ldap_password": "x"},
        ):
            assert follow_directory(replace(settings, **broken), database).problem
    assert "directory cannot be read" in admin.get("/").text
    assert stored_people(settings) == before


def test_an_outage_lets_in_those_who_were_in_and_nobody_new(gateway, admin, slapd, settings, monkeypatch):
    monkeypatch.setattr(passwords, "RIGHT_FOR", 0)
    monkeypatch.setattr(passwords, "PAUSE_IN_AN_OUTAGE", 0)
    slapd.add_pupils("early", "late")

    async def outage(checker):
        async def accepted():
            tries = [("early", "pässword of early"), ("early", "wrong"), ("late", "pässword of late")]
            return [await checker.signed_in(*each) for each in tries]

        assert await checker.signed_in("early", "pässword of early") == "early"
        before = stored_people(settings)
        slapd.stop()
        try:
            assert await accepted() == ["early", "", ""]
            assert (admin.post("/directory").status, stored_people(settings)) == (502, before)
        finally:
            slapd.start()
        with slapd.managed() as directory:
            directory.delete(f"uid=early,{PUPILS}")
        assert await accepted() == ["", "", "late"]

    with closing(Database(settings)) as database:
        asyncio.run(outage(passwords.DirectoryPasswords(settings, database, School)))


def test_one_pupils_refusal_is_no_outage_and_an_old_password_does_not_return_in_one(
    admin, slapd, settings, monkeypatch
):
    monkeypatch.setattr(passwords, "RIGHT_FOR", 0)
    slapd.add_pupils("changes", "disabled", "next")

    async def day(checker):
        for name in ("changes", "disabled"):
            assert await checker.signed_in(name, f"pässword of {name}") == name
        for odd in (" ", "a:=b", "a>=b", "a~=b", "=", "@", "\\", "a\\", "\udc80", "x" * 60_000):
            assert await checker.signed_in(odd, "x") == ""
            assert await checker.signed_in("next", f"guess {len(odd)} {odd[:9]!a}") == ""
            assert checker._paused_until == 0, odd[:9]
        with slapd.managed() as directory:
            directory.modify(f"uid=changes,{PUPILS}", {"userPassword": [("MODIFY_REPLACE", ["new"])]})
        assert await checker.signed_in("SCHOOL\\changes", "new") == "changes"

        def unwilling(connection, bind=ldap3.Connection.bind):  # as 389 Directory Server answers
            if "disabled" not in connection.user:
                return bind(connection)
            connection.result = {"result": 53, "description": "unwillingToPerform"}
            return False

        with patch("ldap3.Connection.bind", unwilling):
            assert await checker.signed_in("disabled", "pässword of disabled") == ""
            assert await checker.signed_in("next", "pässword of next") == "next"
        with patch.object(Directory, "with_password", side_effect=DirectoryUnavailable):
            assert await checker.signed_in("changes", "pässword of changes") == ""
            assert await checker.signed_in("SCHOOL\\changes", "new") == "changes"

    with closing(Database(settings)) as database:
        asyncio.run(day(passwords.DirectoryPasswords(settings, database, School)))


def test_a_listed_pupil_stays_one_person_and_keeps_what_is_theirs(admin, slapd, settings):
    admin.do("/pupils", name="Ana Gil", client="agil, 127.9.9.9, gil@home.test", group=PRIMARY)
    before = stored_people(settings)["Ana Gil"]
    slapd.add_pupils("bgil", cn="Bo Gil", mail="gil@home.test")
    slapd.add_pupils("agil", cn="AGil")  # many accounts have no name but their sign-in
    admin.do("/directory")
    people = stored_people(settings)
    assert replace(people["Ana Gil"], directory_id=None) == before and people["Ana Gil"].directory_id
    assert people["Bo Gil"].clients == ("bgil",)


def test_the_servers_certificate_is_checked_and_a_partial_answer_is_none(slapd, settings, tmp_path):
    trustme.CA().cert_pem.write_to_path(other := tmp_path / "other.pem")
    slapd.add_pupils(*(f"many{number}" for number in range(PAGE + 1)))
    assert len(Directory(settings).everyone()) > PAGE
    for cause, broken in (
        ("certificate verify failed", {"trust_ca": (other,)}),
        ("mismatch", {"ldap_url": f"ldaps://localhost:{slapd.tls_port}"}),
        ("sizeLimitExceeded", {"ldap_user": None}),  # slapd gives a stranger 500 entries
    ):
        with pytest.raises(DirectoryUnavailable, match=cause):
            Directory(replace(settings, **broken)).everyone()
    with patch("poesia.directory.ldap.LOOPBACK", ()):
        plain = replace(settings, ldap_url=f"ldap://127.0.0.1:{slapd.port}")
        assert Directory(plain).with_password("many1", "pässword of many1")
        with pytest.raises(DirectoryUnavailable, match="certificate verify failed"):
            Directory(replace(plain, trust_ca=(other,))).everyone()


def test_a_setting_that_lacks_its_partner_is_named():
    with pytest.raises(PoesiaError, match="ldap-url needs ldap-base"):
        Settings(ldap_url="ldaps://dc.school.test")


# Staff. These come last, as no other event loop can start while the browser runs.


@pytest.fixture(scope="module")
def browser(gateway, admin, tmp_path_factory):
    with (
        sync_playwright() as playwright,
        chromium(playwright, gateway, tmp_path_factory.mktemp("home")) as running,
    ):
        yield running


@pytest.fixture
def page(browser, gateway, slapd, settings):
    if not Directory(settings).with_password("desk", "pässword of desk"):
        slapd.add_pupils("desk")
    proxy = {"server": f"127.0.0.1:{gateway.port}", "username": "desk", "password": "pässword of desk"}
    page = open_page(browser, base_url=gateway.admin_url, proxy=proxy | {"bypass": "<-loopback>"})
    yield page
    page.context.close()


def sign_in(page, subject, start="/sign-in"):
    page.goto(start)
    page.get_by_role("link", name="school's account").click()
    page.locator("input[name=sub]").first.fill(subject)
    with page.expect_response(lambda reply: "/callback" in reply.url) as callback:
        page.get_by_role("button", name="Authorize", exact=True).click()
    page.wait_for_url(lambda url: "/oauth2/" not in url)
    return callback.value


def test_roles_follow_the_claim(page, provider):
    provider.set_claims("t1", email=NAME, groups=["staff", PRIMARY])
    sign_in(page, "t1", "/lesson")
    expect(page.get_by_label("Group").locator("option")).to_have_text([PRIMARY])
    expect(page.get_by_role("navigation", name="Menu")).to_contain_text(f"{NAME} 2")  # not the local account
    assert page.goto("/groups").status == 403
    provider.set_claims("t1", groups=["IT"])
    sign_in(page, "t1")
    go_to(page, "Directory")
    assert faults(page) == []
    provider.set_claims("t1", groups=[PRIMARY])  # as a pupil has
    assert sign_in(page, "t1").status == 403
    page.goto("/groups")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_invitation_gives_its_roles_once(page, admin):
    invitation = admin.post("/accounts", name="invited", groups=[ADULTS]).text
    link = invitation.partition('id="link" value="')[2].partition('"')[0]
    sign_in(page, "t2", link)
    press(page, "Sign out")
    sign_in(page, "t2", "/lesson")
    expect(page.get_by_label("Group").locator("option")).to_have_text([ADULTS])
    assert page.goto(link).status == 404


def test_a_new_invitation_shuts_out_whoever_used_the_last(page, admin):
    def invitation(path, **fields):
        return admin.post(path, **fields).text.partition('id="link" value="')[2].partition('"')[0]

    def is_signed_in(cookies):
        page.context.clear_cookies()
        page.context.add_cookies(cookies)
        page.goto("/lesson")
        return "/sign-in" not in page.url

    # On a classroom's computer, the provider may still have a pupil's session.
    with page.expect_request(lambda request: "prompt=select_account" in request.url):
        sign_in(page, "wrong1", invitation("/accounts", name="astray", groups=[ADULTS]))
    assert is_signed_in(strangers := page.context.cookies())
    page.context.clear_cookies()
    sign_in(page, "t6", invitation("/accounts/link", account="astray"))
    assert not is_signed_in(strangers)
    page.goto(invitation("/accounts/link", account="astray"))
    page.get_by_label("Password").fill(PASSWORD)
    page.get_by_label("Password").press("Enter")
    press(page, "Sign out")
    assert sign_in(page, "t6").status == 403


@pytest.mark.parametrize(
    ("fault", "claims"),
    [
        ("signature", {}),
        ("nonce", {}),  # a token is replayed
        ("expired", {"exp": int(time.time()) - 600}),
        ("aud", {"aud": ["another app"], "azp": "poesia"}),
        ("iss", {"iss": "https://another.test"}),
    ],
)
def test_a_wrong_expired_or_replayed_token_is_refused(gateway, page, provider, monkeypatch, fault, claims):
    provider.set_claims("t3", groups=["IT"])
    seen, sign = [], jwt.encode

    def meddle(issue):
        seen.append(token := issue().get_json())
        if fault == "signature":
            signed, signature = token["id_token"].rpartition(".")[0], seen[0]["id_token"].rpartition(".")[2]
            return token | {"id_token": f"{signed}.{signature}"}
        return seen[0] if fault == "nonce" else token

    monkeypatch.setattr(provider, "meddle", meddle)
    assert sign_in(page, "t3").status == 303
    press(page, "Sign out")
    monkeypatch.setattr(
        jwt, "encode", lambda header, own, *rest, **options: sign(header, own | claims, *rest, **options)
    )
    assert sign_in(page, "t3").status == 401
    assert fault in gateway.output.rpartition("sign-in was refused")[2].lower()
    page.goto("/groups")
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_an_answer_is_no_use_twice_or_in_another_browser(page, provider, admin):
    provider.set_claims("t4", groups=["IT"])
    answer = sign_in(page, "t4").url
    press(page, "Sign out")
    assert page.goto(answer).status == 401
    assert "not accepted" in message(admin.get(answer))


def test_the_local_administrator_signs_in_while_the_provider_is_down(page, provider, monkeypatch):
    provider.set_claims("t5", groups=["IT"])
    monkeypatch.setattr(provider, "meddle", lambda _: ("Down", 503))
    assert sign_in(page, "t5").status == 502
    expect(page.get_by_role("alert")).to_contain_text("cannot be reached")
    assert faults(page) == []
    page.get_by_label("Name").fill(NAME)
    page.get_by_label("Password").fill(PASSWORD)
    press(page, "Sign in")
    expect(page.get_by_role("heading", name="Requests")).to_be_visible()
