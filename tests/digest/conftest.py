import pytest

from poesia.core.settings import Settings, network
from poesia.models.topics.classifier import TopicModel
from poesia.store import digest_schema, schema
from poesia.store.revision import mark_changed
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services
from support.newsroom import MailServer, Newsroom


@pytest.fixture(scope="session")
def model():
    return TopicModel()


@pytest.fixture(scope="module")
def _mail_server(sites_ca):
    with MailServer(sites_ca) as server:
        yield server


@pytest.fixture
def mail(_mail_server):
    _mail_server.messages, _mail_server.answer = [], "250 OK"
    return _mail_server


@pytest.fixture(scope="session")
def _newsroom(tmp_path_factory, sites_ca, model):
    settings = Settings(
        data_dir=tmp_path_factory.mktemp("digest"),
        allow_destination=(network("127.0.0.1"),),
        trust_ca=(sites_ca.file,),
        digest_from="School news <digest@school.test>",
        digest_url="https://gateway.school.test:8443",
    )
    with Newsroom(settings, model) as newsroom:
        yield newsroom


@pytest.fixture
def newsroom(_newsroom):
    """With no readers, sources, rules or groups."""

    def empty(connection):
        names = ("items", "issues", "readers", "articles", "sources")
        for table in (*(getattr(digest_schema, name) for name in names), schema.rules, schema.groups):
            connection.execute(table.delete())
        mark_changed(connection)

    _newsroom.write(empty)
    _newsroom.gate.engine.settings = _newsroom.settings
    return _newsroom


@pytest.fixture(scope="session")
def app(_newsroom, sites_ca):
    room = _newsroom
    room.settings.ca_certificate.parent.mkdir(exist_ok=True)
    sites_ca.cert_pem.write_to_path(room.settings.ca_certificate)  # the admin warns of its expiry
    return admin_app(Services(room.settings, room.database, room.gate, room.database.secret(), room.loop))


@pytest.fixture
def web(app):
    return app.test_client()
