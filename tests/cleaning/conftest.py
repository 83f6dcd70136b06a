import pytest

from support.gateway import Gateway, free_port
from support.squid import Squid


@pytest.fixture(scope="module")
def school(tmp_path_factory, sites_ca):
    with Gateway(
        tmp_path_factory.mktemp("cleaning"), trust_ca=sites_ca.file, icap_listen=f"127.0.0.1:{free_port()}"
    ) as running:
        yield running


@pytest.fixture(scope="module")
def squid(school, sites_ca):
    with Squid(sites_ca).in_front_of(school, decrypts=False) as running:
        yield running


@pytest.fixture(params=["school", "squid"], ids=["proxy", "ICAP"])
def pupil(request):
    return request.getfixturevalue(request.param).pupil()
