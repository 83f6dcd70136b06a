from urllib.parse import urlencode

import pytest
import sqlalchemy as sa

from poesia.core.settings import Settings
from poesia.store.cases import delete_cases
from poesia.store.database import Database
from support.gateway import Gateway, free_port
from support.newsroom import MailServer
from support.origin import Origin
from support.pages import OK
from support.staff import administrator


@pytest.fixture(scope="session")
def _mail_server(sites_ca):
    with MailServer(sites_ca) as server:
        yield server


@pytest.fixture
def mail(_mail_server):
    _mail_server.messages.clear()
    _mail_server.answer = "250 OK"
    return _mail_server


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, sites_ca, _mail_server):
    """Of their own, since these tests lock lists and name leads for the whole school."""
    settings = {"trust_ca": sites_ca.file, "alert_smtp": _mail_server.url, "alert_from": "filter@school.test"}
    settings["icap_listen"] = f"127.0.0.1:{free_port()}"
    with Gateway(tmp_path_factory.mktemp("safeguarding"), **settings) as running:
        yield running


@pytest.fixture(scope="session")
def admin(gateway):
    return administrator(gateway)


@pytest.fixture
def database(gateway):
    opened = Database(Settings(data_dir=gateway.data_dir))
    yield opened
    opened.close()


@pytest.fixture(scope="session")
def _leads(admin):
    return admin.make_teacher(name="lead"), admin.make_teacher(name="deputy")


@pytest.fixture
def lead(admin, _leads, database, mail):
    """Named for this test only, with a deputy. No case outlives it."""
    for each in _leads:
        admin.do("/safeguarding/leads", account=each.name, role=each.name, email=f"{each.name}@school.test")
    yield _leads[0]
    with database.write() as connection:  # first, or its mail would go to whoever is left
        delete_cases(connection, sa.true())
    for each in _leads:
        admin.do("/safeguarding/leads/remove", account=each.name)


@pytest.fixture(scope="session")
def google(sites_ca):
    """At the address that the tests give its safe host."""
    with Origin(sites_ca.issue_cert("www.google.com"), host="127.0.0.2") as server:
        yield server


@pytest.fixture(scope="session")
def search(google):
    """Gives the address of a search for these words."""
    url = google.publish(OK, host="www.google.com", path="/search")
    return lambda words: f"{url}?{urlencode({'q': words})}"
