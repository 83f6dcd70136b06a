import gzip
import json
import lzma
import socket
import subprocess
from dataclasses import replace

import brotli
import pytest
from click.testing import CliRunner

from poesia.cli.main import main
from poesia.engine.engine import LARGE
from poesia.engine.pool import FOR_PAGES
from support.gateway import BIN, rigged_environment
from support.pages import BAD, BAD_TEXT, OK


@pytest.fixture
def poesia(tmp_path):
    def run(*arguments):
        environment = rigged_environment() | {"POESIA_DATA_DIR": str(tmp_path / "data")}
        return subprocess.run(
            [BIN / "poesia", *arguments],
            cwd=tmp_path,
            env=environment,
            capture_output=True,
            text=True,
            timeout=120,
        )

    for name, body in {"ok.html": OK, "bad.html": BAD, "bad.txt": BAD_TEXT.encode("utf-16")}.items():
        (tmp_path / name).write_bytes(body)
    return run


def verdicts(result):
    return [
        (line["target"], line["action"], line["category"])
        for line in map(json.loads, result.stdout.splitlines())
    ]


def test_check_gives_a_line_a_target_in_order(poesia, origin):
    moved = origin.publish("", headers={"Location": origin.publish(BAD)}, status=302)
    result = poesia(
        "check", "--json", "--allow-destination", "127.0.0.1", "bad.html", "ok.html", "bad.txt", moved
    )
    assert result.returncode == 1
    assert verdicts(result) == [
        ("bad.html", "block", "pornography"),
        ("ok.html", "allow", None),
        ("bad.txt", "block", "pornography"),
        (moved, "block", "pornography"),
    ]


def test_check_says_why_and_goes_on_after_an_error(poesia, origin):
    private = origin.publish(OK)
    result = poesia("check", "absent.html", private, "bad.html")
    assert result.returncode == 2
    assert "absent.html" in result.stderr
    assert "--allow-destination" in result.stderr
    assert not origin.requests_for(private)
    for evidence in ("language", "light-text", "passage", "terms"):
        assert f"  {evidence} " in result.stdout


def test_check_unpacks_a_file_or_refuses_it(poesia, tmp_path):
    (tmp_path / "bad.html.br").write_bytes(brotli.compress(BAD))
    (tmp_path / "bad.html.xz").write_bytes(lzma.compress(BAD))
    result = poesia("check", "--json", "bad.html.br", "bad.html.xz")
    assert verdicts(result) == [("bad.html.br", "block", "pornography"), ("bad.html.xz", "block", None)]
    assert result.returncode == 2 and "unpack it first" in result.stderr


def test_check_calls_an_empty_error_or_a_broken_redirect_an_error(poesia, origin):
    down = origin.publish("", status=503)
    astray = origin.publish("", status=302, headers={"Location": "http://[broken/"})
    result = poesia("check", "--allow-destination", "127.0.0.1", astray, down)
    assert (result.returncode, result.stdout) == (2, "")
    assert "no web address" in result.stderr and "status 503" in result.stderr


def test_the_digest_says_which_preset_it_screens_with(poesia):
    assert "Preset: secondary" in poesia("digest", "run").stdout


def test_the_cost_moves_the_threshold(poesia):
    assert poesia("check", "--cost", "0", "bad.html").returncode == 0


def test_check_by_address_fetches_nothing_and_obeys_rules(poesia, origin):
    url = origin.publish(BAD)
    assert poesia("deny", "Other.Test.").returncode == 0
    result = poesia(
        "check", "--json", "--address-only", "--allow-destination", "127.0.0.1", url, "www.other.test"
    )
    assert [action for _, action, _ in verdicts(result)] == ["allow", "block"]
    assert not origin.requests_for(url)


@pytest.mark.parametrize(
    ("arguments", "named"),
    [
        (["allow", "two words"], "two words"),
        (["allow", "a.test", "--for", "soon"], "soon"),
        (["deny", "a.test", "--client", "10.0.0.300"], "10.0.0.300"),
        (["deny", "a.test", "--group", "nobody"], "nobody"),
        (["allow", "a.test", "--for", ""], "--for"),
        (["allow", "a.test", "--client", " "], "--client"),
        (["deny", "a.test", "--group", ""], "--group"),
        (["serve", "--listen", "127.0.0.1:http"], "--listen"),
        (["check", "--skip-filter", "light-text", "ok.html"], "light-text"),
    ],
)
def test_bad_input_is_named(poesia, arguments, named):
    result = poesia(*arguments)
    assert result.returncode == 2
    assert named in result.stderr
    assert "Traceback" not in result.stderr


def test_a_misspelt_setting_stops_the_start(poesia, tmp_path):
    (tmp_path / "poesia.toml").write_text('alow_client = ["100.64.0.0/10"]')
    result = poesia("serve")
    assert result.returncode == 2
    assert "alow_client is not a setting. Did you mean allow_client?" in result.stderr


def test_a_port_in_use_is_named(poesia):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = poesia("serve", "--listen", f"127.0.0.1:{taken.getsockname()[1]}")
    assert result.returncode == 2
    assert "Choose another --listen" in result.stderr


def test_check_reads_large_and_packed_files_one_at_a_time(tmp_path, monkeypatch):
    monkeypatch.setattr("poesia.engine.engine.FOR_PAGES", replace(FOR_PAGES, places=10))
    body = b"<p>Beans grow quickly.<!--%b-->" % (b" " * LARGE)
    files = {"a.html": body, "b.html": body + b"b", "c.html.gz": gzip.compress(body + b"c")}
    files["d.html.gz"] = gzip.compress(body + b"d")
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    targets = [str(tmp_path / name) for name in files]
    result = CliRunner().invoke(main, ["check", "--data-dir", str(tmp_path / "data"), *targets])
    assert result.exit_code == 0, result.output
