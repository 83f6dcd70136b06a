import gzip
import io
import tarfile
import threading
import time
from hashlib import blake2b
from http.server import BaseHTTPRequestHandler, HTTPServer
from zlib import crc32

import pytest

from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.filters.category_lists import CategoryLists
from poesia.filters.document import Document
from poesia.filters.lists import fetching, updating
from support.origin import Origin

TEN = "".join(f"site{number}.test\n" for number in range(10))
UT1 = {
    "adult/domains": "adult.test\n",
    "adult/urls": "blogs.test/adult/\n",
    "drogue/domains": "drugs.test\n",
    "games/domains": "games.test\n",
    "dating/domains": "white.test\n",
    "dating/usage": "white\n",
    "sexual_education/domains": "lessons.test\n",
    "strict_redirector/domains": "search.test\n",
}


@pytest.fixture
def lists(settings):
    """Made before any import, as in a gateway that is already running."""
    return CategoryLists(settings)


def listed(lists, address):
    return set(lists.report(Document(Content(Kind.ADDRESS, f"https://{address}"))).scores)


def archive(files):
    packed = io.BytesIO()
    with tarfile.open(fileobj=packed, mode="w:gz") as tar:
        for name, text in files.items():
            member = tarfile.TarInfo(f"blacklists/{name}")
            member.size = len(text)
            tar.addfile(member, io.BytesIO(text.encode()))
    return packed.getvalue()


@pytest.fixture
def origin(monkeypatch):
    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            server.requests += 1
            self.send_response(server.status)
            self.send_header("Content-Length", str(len(server.body) + server.missing))
            self.end_headers()
            self.wfile.write(server.body)

        def log_message(self, *_):
            pass

    monkeypatch.setenv("no_proxy", "127.0.0.1")
    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        vars(server).update(status=200, body=TEN.encode(), missing=0, requests=0)
        server.url = f"http://127.0.0.1:{server.server_port}/bets.txt"
        threading.Thread(target=server.serve_forever, args=[0.01]).start()
        yield server
        server.shutdown()


def test_a_mixed_list_as_windows_saves_it(lists, add_list):
    output = add_list(
        "\ufeffa.test\r\n.a.test\r\n0.0.0.0 b.test\r\n||c.test^\r\nhttps://d.test/\r\nnot one\r\n"
    )
    for host in ("www.a.test", "A.TEST.", "b.test:8443", "c.test", "d.test/page", "a-test.translate.goog"):
        assert listed(lists, host) == {"gambling"}, host
    for host in ("nota.test", "a.test.example", "e.test/?q=a.test", "test", "["):
        assert not listed(lists, host), host
    assert "line 6: 'not one'" in output
    assert "4 entries" in output


def test_pages(lists, add_list):
    add_list("a.test/bets/\nb.test/watch?v=1\nwww.c.test\n")
    for address in (
        "a.test/bets",
        "www.a.test//BETS/x?y",
        "a.test/%62ets?x",
        "b.test/watch?v=1&t=2",
        "c.test",
    ):
        assert listed(lists, address), address
    for address in ("a.test/", "a.test/betsy", "b.test/watch?v=12", "blog.c.test"):
        assert not listed(lists, address), address


def test_lists_come_and_go_without_disturbing_each_other(lists, add_list, run):
    versions = [lists.version]
    for category in ("gambling", "drugs", "Homework Answers"):
        add_list(f"all.test\n{category[0]}.test/page\n", category)
        versions.append(lists.version)
    assert listed(lists, "all.test") == {"gambling", "drugs", "homework-answers"}
    run("remove", "gambling")
    assert listed(lists, "all.test") == {"drugs", "homework-answers"}
    assert [listed(lists, f"{name}.test/page") for name in "gdh"] == [set(), {"drugs"}, {"homework-answers"}]
    assert len({*versions, lists.version}) == 5
    assert "homework-answers: 2 entries, blocked for primary, secondary, adult" in run("show")
    run("remove", "drugs")
    run("remove", "homework-answers")
    assert not listed(lists, "all.test")
    with pytest.raises(PoesiaError, match="no list is named"):
        run("remove", "drugs")


def test_ut1(lists, run, origin, monkeypatch):
    origin.body = archive(UT1)
    monkeypatch.setattr(updating, "UT1", origin.url)
    output = run("ut1")
    assert listed(lists, "adult.test") == listed(lists, "blogs.test/adult/1") == {"pornography"}
    assert listed(lists, "drugs.test") == {"drugs"}
    for name in ("white", "lessons", "search", "games", "blogs"):
        assert not listed(lists, f"{name}.test"), name
    assert "--include: games" in output
    assert "no black list of sexual-education" in run("ut1", "--include", "games,sexual_education")
    run("refresh")
    assert listed(lists, "games.test") == {"games"}
    assert not listed(lists, "lessons.test")


def test_licensed_betting_is_gambling_and_the_classroom_is_not_chat(lists, run, add_list, tmp_path):
    folders = {
        "arjel/domains": "licensed.test\n",
        "arjel/usage": "white\n",
        "chat/domains": "teams.microsoft.com\nmsauth.net\ntrouter.io\nstrangers.test\n",
    }
    (tmp_path / "ut1.tgz").write_bytes(archive(folders))
    run("import", tmp_path / "ut1.tgz")
    assert listed(lists, "licensed.test") == {"gambling"}
    assert listed(lists, "strangers.test") == {"chat"}
    for host in ("teams.microsoft.com", "aadcdn.msauth.net", "go.trouter.io"):
        assert not listed(lists, host), host
    add_list("teams.microsoft.com", "no-teams")
    assert listed(lists, "teams.microsoft.com") == {"no-teams"}


def test_one_folder_names_its_category_and_a_white_one_is_refused(lists, run, tmp_path):
    for name, text in UT1.items():
        (tmp_path / name).parent.mkdir(exist_ok=True)
        (tmp_path / name).write_text(text)
    run("import", tmp_path / "games")
    run("import", tmp_path / "drogue/domains")
    assert listed(lists, "games.test") == {"games"}
    assert listed(lists, "drugs.test") == {"drugs"}
    for path in ("dating", "dating/domains"):
        with pytest.raises(PoesiaError, match="white list"):
            run("import", tmp_path / path, "--category", "dating")


@pytest.mark.parametrize(
    ("fault", "message"),
    [
        ({"body": b""}, "empty"),
        ({"body": b"site0.test\nsi"}, "fell from 10 entries to 1"),
        ({"missing": 20}, "cut off"),
        ({"body": gzip.compress(TEN.encode())[:-5]}, "cut off"),
        ({"body": b"<!doctype html>\n" + TEN.encode()}, "web page"),
        ({"body": TEN.encode("utf-16")}, "UTF-8"),
        ({"body": b"x" * 70_000}, "characters"),
        ({"status": 503}, "503"),
    ],
)
def test_a_bad_update_keeps_the_last_good_list(lists, run, origin, fault, message):
    run("subscribe", origin.url, "--category", "gambling")
    version = lists.version
    vars(origin).update(fault)
    with pytest.raises(PoesiaError, match=message):
        run("refresh")
    assert listed(lists, "site9.test")
    assert lists.version == version
    assert message in run("show")

    vars(origin).update(status=200, missing=0, body=TEN.replace("9", "x").encode())
    run("refresh", "--due")
    assert listed(lists, "sitex.test") and not listed(lists, "site9.test")
    assert "failed" not in run("show")


def test_a_list_is_fetched_through_the_parent_proxy(lists, run, origin):
    run(
        "subscribe",
        "http://lists.invalid/list",
        "--category",
        "gambling",
        "--parent-proxy",
        origin.url.rpartition("/")[0],
    )
    assert listed(lists, "site9.test")


def test_a_list_is_fetched_through_the_environment_s_proxy(lists, run, origin, monkeypatch):
    monkeypatch.setenv("http_proxy", f"127.0.0.1:{origin.server_port}")
    run("subscribe", "http://lists.invalid/list", "--category", "gambling")
    assert listed(lists, "site9.test")


def test_a_list_that_has_moved_is_followed_but_not_for_ever(lists, run, origin):
    with Origin() as old:
        moved = old.publish("", headers={"Location": origin.url}, status=301, host="127.0.0.1")
        run("subscribe", moved, "--category", "gambling")
        assert listed(lists, "site9.test")
        loop = old.publish("", headers={"Location": "/loop"}, status=302, host="127.0.0.1", path="/loop")
        with pytest.raises(PoesiaError, match="redirects more than 10 times"):
            run("subscribe", loop, "--category", "drugs")


def test_refreshing_keeps_to_the_schedule(run, origin, monkeypatch):
    run("subscribe", origin.url, "--category", "gambling", "--every", "6")
    start = time.time()
    for hours, requests in ((5, 1), (6, 2), (7, 2)):
        monkeypatch.setattr(time, "time", lambda hours=hours: start + hours * 3600)
        run("refresh", "--due")
        assert origin.requests == requests


def test_a_list_shrinks_only_by_force(lists, add_list):
    add_list(TEN)
    with pytest.raises(PoesiaError, match="--force"):
        add_list("site0.test")
    add_list("site0.test", "gambling", "--force")
    assert not listed(lists, "site9.test")


def test_another_file_of_the_same_name_replaces_nothing(lists, add_list, run, tmp_path):
    add_list("a.test")
    (tmp_path / "gambling.csv").write_text("b.test")
    with pytest.raises(PoesiaError, match="--name"):
        run("import", tmp_path / "gambling.csv", "--category", "gambling")
    assert listed(lists, "a.test")


def test_limits_on_archives(add_list, run, tmp_path, monkeypatch):
    (tmp_path / "escape.tgz").write_bytes(archive({"../../escaped/domains": TEN}))
    with pytest.raises(PoesiaError, match="outside"):
        run("import", tmp_path / "escape.tgz")
    monkeypatch.setattr(fetching, "MAX_BYTES", 2**20)
    with pytest.raises(PoesiaError, match="larger than 1 MB"):
        add_list(gzip.compress(b"a.test\n" * 200_000))


@pytest.mark.parametrize("damage", [lambda data: b"", lambda data: data[:-8], lambda data: data[:-1] + b"?"])
def test_a_damaged_file_does_not_stop_the_blocking(lists, add_list, run, settings, damage):
    add_list(TEN)
    assert listed(lists, "site0.test")
    index, spare = (settings.data_dir / "lists" / name for name in ("index", "index.spare"))
    good = index.read_bytes()
    index.write_bytes(damage(good))
    assert all(listed(lists, host) for host in TEN.split())
    assert "damaged" in run("show")
    run("refresh", "--due")
    assert index.read_bytes() == good

    for file in (index, spare):
        file.write_bytes(damage(good))
    with pytest.raises(PoesiaError, match="damaged"):
        listed(lists, "site0.test")


def test_the_first_format_stays_readable_and_a_later_one_is_refused(settings):
    about = b'{"sources": [{"name": "old", "origin": "x"}], "listings": [["old", "drugs"]]}'.ljust(95) + b"\n"
    key = int.from_bytes(blake2b(b"a.test", digest_size=8).digest(), "little") >> 11 << 11
    rest = about + key.to_bytes(8, "little")
    file = settings.data_dir / "lists/index"
    file.parent.mkdir(parents=True)
    file.write_bytes(b"POESIA lists 1 %08x\n" % crc32(rest) + rest)
    assert listed(CategoryLists(settings), "a.test") == {"drugs"}
    file.write_bytes(b"POESIA lists 2 %08x\n" % crc32(rest) + rest)
    with pytest.raises(PoesiaError, match="later release"):
        CategoryLists(settings)
