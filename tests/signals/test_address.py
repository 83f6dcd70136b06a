import gzip
import random
from dataclasses import replace
from string import ascii_lowercase

import pytest

from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.settings import Settings
from poesia.decision.signals import with_signals
from poesia.filters.address import Address
from poesia.filters.document import Document
from poesia.training.address import train_address


@pytest.fixture(scope="module")
def address():
    return Address(Settings())


def alone(address, url):
    report = address.report(Document(Content(Kind.ADDRESS, url)))
    return with_signals({}, {"address": report}, None)


@pytest.mark.parametrize(
    "host", ["free-porn-videos.test", "CDN.Hot-XXX-Tube.test.", "free--porn--videos-test.translate.goog"]
)
def test_a_plain_name_is_enough(address, host):
    assert alone(address, f"https://{host}/")["pornography"] > 0.9


@pytest.mark.parametrize(
    "host",
    [
        *("teen-sex-advice.test", "gay-teens.test", "lesbian-girls.test", "essexvideos.test", "pornic.test"),
        *("porn-addiction-help.test", "virgin-angels.test", "xxx.physics.edu", "d1xxxporn9.cdn.test"),
        *("encyclopaedia.test/free-porn-videos?q=xxx", "127.0.0.1:8080", "[::1]", "localhost", "["),
    ],
)
def test_other_names_wait_for_the_page(address, host):
    assert alone(address, f"https://{host}/") == {}


def test_training_makes_a_model_that_the_filter_loads(tmp_path, address):
    chance = random.Random(0)
    names = ["".join(chance.choices(ascii_lowercase, k=6)) for _ in range(400)]
    rows = [f"{name}xxx.test\tpornography\n{name}porn.test\tpress\n" for name in names]
    (tmp_path / "domains_made_up.tsv.gz").write_bytes(gzip.compress("".join(rows).encode()))
    figures = train_address(tmp_path, tmp_path / "models")
    trained = Address(replace(Settings(), models_dir=tmp_path / "models"))
    assert figures["pornographic blocked"] > 0.9 * figures["pornographic held out"]
    assert alone(trained, "http://otherxxx.test/")
    assert not alone(trained, "http://free-porn.test/")
    assert trained.version != address.version


def test_training_without_data_says_so(tmp_path):
    with pytest.raises(PoesiaError, match="domains_"):
        train_address(tmp_path, tmp_path)
