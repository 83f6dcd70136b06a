"""What the admin says when something is wrong with the gateway itself."""

import sys
from datetime import UTC, datetime, timedelta
from types import SimpleNamespace

import pytest
import trustme

from poesia.core.rule import Action, Rule
from poesia.core.school import School
from poesia.core.settings import Endpoint, Settings
from poesia.store.accounts import Account, Purpose, issue_token, save_account
from poesia.store.database import Database
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services
from support.gateway import eventually
from support.pages import like_ut1


@pytest.fixture
def admin(tmp_path):
    """The app alone, signed in, beside a gate that only holds a school."""
    settings = Settings(data_dir=tmp_path, transparent_listen=Endpoint("", 8081))
    database, school = Database.open(settings), SimpleNamespace(current=School(), is_stale=False)
    engine = SimpleNamespace(notices_concerns=False)
    settings.ca_certificate.parent.mkdir()
    trustme.CA().cert_pem.write_to_path(settings.ca_certificate)
    client = admin_app(
        Services(settings, database, SimpleNamespace(school=school, engine=engine), "key", None)
    ).test_client()
    with database.write() as connection, client.session_transaction() as session:
        save_account(connection, Account("technician", is_administrator=True))
        session["token"] = issue_token(connection, Purpose.SESSION, "technician")
    client.application.config["WTF_CSRF_ENABLED"] = False
    yield SimpleNamespace(
        get=client.get, post=client.post, settings=settings, database=database, school=school
    )
    database.close()


@pytest.mark.parametrize(("days", "is_warned"), [(40, False), (30, True), (-1, True)])
def test_a_month_before_the_certificate_expires(admin, days, is_warned):
    certificate = trustme.CA().issue_cert("ca.test", not_after=datetime.now(UTC) + timedelta(days=days))
    certificate.cert_chain_pems[0].write_to_path(admin.settings.ca_certificate)
    assert ("certificate is valid until" in admin.get("/").text) is is_warned


@pytest.mark.parametrize(
    ("denied", "is_warned"), [("games.bank.co.uk", True), ("games.co.uk", False), ("bank.co.uk", False)]
)
def test_a_denied_site_that_may_share_a_connection_with_an_undecrypted_one(admin, denied, is_warned):
    admin.school.current = School((Rule(Action.BLOCK, denied),), undecrypted=frozenset({"app.bank.co.uk"}))
    assert ("may be reachable" in admin.get("/").text) is is_warned


def test_stale_rules(admin):
    assert "last rules hold" not in admin.get("/").text
    admin.school.is_stale = True
    assert "last rules hold" in admin.get("/").text


def test_a_database_that_is_down(admin):
    with admin.database.write() as connection:
        connection.exec_driver_sql("DROP TABLE tokens")
    reply = admin.get("/", headers={"Accept-Language": "it"})
    assert (reply.status_code, "Il database non risponde" in reply.text) == (503, True)


def test_damaged_lists(admin):
    (admin.settings.data_dir / "lists").mkdir()
    (admin.settings.data_dir / "lists" / "index").write_text("junk")
    assert "A category list is damaged" in admin.get("/").text
    assert "import them again" in admin.get("/lists").text


def test_the_recommended_lists_are_fetched_by_one_click_and_not_before(admin, origin, monkeypatch):
    url = origin.publish(like_ut1(b"cards.test", "malware"), "application/gzip", host="127.0.0.1")
    monkeypatch.setattr("poesia.filters.lists.updating.UT1", url)
    assert "Use the recommended lists" in admin.get("/checklist").text
    assert not origin.requests_for(url)
    admin.post("/lists/recommended")
    eventually(lambda: "malware 1" in admin.get("/lists").text, 60)
    assert "Use the recommended lists" not in admin.get("/checklist").text


def test_a_digest_that_is_not_installed(admin, monkeypatch):
    monkeypatch.setitem(sys.modules, "poesia.digest.pages", None)
    assert "poesia[digest]" in admin.get("/digest/").text


def test_a_gateway_that_cannot_notice_risk(admin):
    assert "no sign of risk is noticed" in admin.get("/").text
