"""A district: two gateways with folders of their own, one PostgreSQL and one Redis."""

import contextlib
import re

import pytest

from support.gateway import Gateway, Pupil, eventually
from support.pages import BAD, BAD_TEXT, OK_TEXT, page
from support.staff import Staff


@pytest.fixture(scope="module")
def gateways(tmp_path_factory, postgresql, redis):
    shared = {"database_url": postgresql.new_database(), "cache_url": redis.url}
    with (
        Gateway(tmp_path_factory.mktemp("north"), **shared) as north,
        Gateway(tmp_path_factory.mktemp("south"), **shared) as south,
    ):
        yield north, south


@contextlib.contextmanager
def stopped(server):
    server.stop()
    try:
        yield
    finally:
        server.start()


def rule(gateway, *arguments):
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("POESIA_DATABASE_URL", gateway.settings["database_url"])
        gateway.poesia(*arguments)


def scorings(gateways, url):
    tallies = (gateway.data_dir / "scorings" for gateway in gateways)
    return [tally.read_text().splitlines().count(url) if tally.exists() else 0 for tally in tallies]


def health(gateway):
    return gateway.pupil().status(f"{gateway.admin_url}/health")


@pytest.mark.parametrize(("text", "status"), [(OK_TEXT, 200), (BAD_TEXT, 403)], ids=["clean", "harmful"])
def test_a_page_scored_on_one_is_not_scored_on_the_other(gateways, origin, text, status):
    url = origin.publish(page(f"{text} RIG-COUNT"))
    assert [gateway.pupil().status(url) for gateway in gateways] == [status, status]
    assert scorings(gateways, url) == [1, 0]


def test_a_pupil_asks_on_one_and_a_permission_holds_on_both(gateways, origin):
    north, south = gateways
    url, in_north = origin.publish(BAD), north.pupil()
    in_south = Pupil(south.port, south.ca, in_north.address)
    assert in_south.ask(in_north.get(url)).status == 303
    rule(north, "allow", url, "--client", in_north.address)
    eventually(lambda: in_south.get(url).body == in_north.get(url).body == BAD)
    assert south.pupil().status(url) == 403
    assert not list(south.data_dir.glob("poesia.sqlite*"))


def test_every_page_of_the_admin_opens(gateways):
    staff = Staff(gateways[1])
    staff.sign_in()

    def links_on(path):
        return re.findall(r'<a href="(/[\w/-]*)"', staff.get(path).text)

    paths = {path for section in links_on("/") for path in links_on(section)}
    assert {"/pupils", "/lists", "/decisions"} <= paths
    paths.add("/quarantine")
    assert {path: staff.get(path).status for path in paths} == dict.fromkeys(paths, 200)


def test_without_postgresql_they_keep_the_rules_say_so_and_catch_up(gateways, postgresql, origin):
    north, south = gateways
    pupil, denied = south.pupil(), origin.publish(page(OK_TEXT), host="other.test")
    rule(north, "deny", "other.test", "--client", pupil.address)
    eventually(lambda: pupil.status(denied) == 403)
    with stopped(postgresql):
        eventually(lambda: "The last rules hold" in south.output and health(south) == 503)
        urls = (denied, origin.publish(page(OK_TEXT)), origin.publish(page(BAD_TEXT)))
        assert list(map(pupil.status, urls)) == [403, 200, 403]
    rule(north, "allow", "other.test", "--client", pupil.address)
    eventually(lambda: pupil.status(denied) == 200 and health(south) == 200)
    assert "The database is back" in south.output


def test_without_redis_they_go_on_filtering(gateways, redis, origin):
    with stopped(redis):
        for gateway in gateways:
            urls = (origin.publish(page(text)) for text in (OK_TEXT, BAD_TEXT))
            assert list(map(gateway.pupil().status, urls)) == [200, 403]
            assert "Scores are not being shared" in gateway.output
