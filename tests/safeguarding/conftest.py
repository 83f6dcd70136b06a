import pytest

from support.gateway import Gateway, free_port
from support.staff import administrator


@pytest.fixture(scope="session")
def gateway(tmp_path_factory, sites_ca):
    """Of their own, since these tests lock lists and name leads for the whole school."""
    mail_port = free_port()
    settings = {"trust_ca": sites_ca.file}
    with Gateway(tmp_path_factory.mktemp("safeguarding"), **settings) as running:
        running.mail_port = mail_port
        yield running


@pytest.fixture(scope="session")
def admin(gateway):
    return administrator(gateway)
