"""Whatever breaks, no page is delivered unjudged."""

import asyncio
import contextlib
import gzip
import resource
import shutil
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor

import brotli
import pytest

from poesia.core.content import Content, Kind
from poesia.core.settings import SHIPPED_MODELS, Settings
from poesia.decision.presets import PRESETS
from poesia.engine.engine import Engine
from support.gateway import ROOT, Gateway, eventually
from support.pages import BAD, BAD_TEXT, OK, OK_TEXT, page

MB = 2**20


def still_filters(gateway, origin):
    pupil = gateway.pupil()
    return [pupil.status(origin.publish(page(text))) for text in (OK_TEXT, BAD_TEXT)] == [200, 403]


def scorings(gateway, url):
    return (gateway.data_dir / "scorings").read_text().splitlines().count(url)


@pytest.mark.parametrize("fault", ["RIG-CRASH", "RIG-DIE"])
def test_a_filter_that_fails_gives_a_503_that_is_not_cached(either_gateway, origin, fault):
    url = origin.publish(page(f"{OK_TEXT} {fault} RIG-COUNT"))
    for _ in range(2):
        reply = either_gateway.pupil().get(url)
        assert reply.status == 503
        assert "could not be judged" in reply.text
    assert scorings(either_gateway, url) == 2
    assert still_filters(either_gateway, origin)


def test_a_filter_that_hangs_gives_a_503_while_others_browse(gateway, script_gateway, origin):
    url, gateways = origin.publish(page(f"{OK_TEXT} RIG-HANG")), (gateway, script_gateway)
    with ThreadPoolExecutor() as background:
        hung = [background.submit(each.pupil().status, url) for each in gateways]
        assert all(still_filters(each, origin) for each in gateways)
        assert not any(request.done() for request in hung)
        assert [request.result() for request in hung] == [503, 503]


def test_killed_workers_are_replaced(either_gateway, origin):
    for process in either_gateway.processes("fork_server"):
        process.kill()
    assert either_gateway.pupil().status(origin.publish(page(BAD_TEXT))) in (403, 503)
    eventually(lambda: still_filters(either_gateway, origin), 90)


def test_a_killed_proxy_is_replaced(gateway, origin):
    (proxy,) = gateway.processes("proxy_process")
    proxy.kill()
    proxy.wait(30)
    assert still_filters(gateway, origin)


def test_a_class_that_opens_one_page_costs_one_scoring(gateway, origin):
    url = origin.publish(page(f"{OK_TEXT} RIG-SLOW RIG-COUNT"))
    pupils = [gateway.pupil() for _ in range(30)]
    with ThreadPoolExecutor(30) as together:
        assert set(together.map(lambda pupil: pupil.status(url), pupils)) == {200}
    assert pupils[0].status(url) == 200
    assert scorings(gateway, url) == 1


def test_a_corrupt_cache_is_a_miss_and_heals(either_gateway, origin):
    assert still_filters(either_gateway, origin)
    for file in (either_gateway.data_dir / "cache").glob("cache.db*"):
        with file.open("r+b") as damaged:
            damaged.write(b"junk" * (file.stat().st_size // 4))
    assert still_filters(either_gateway, origin)

    def is_cached_again():
        url = origin.publish(page(f"{OK_TEXT} RIG-COUNT"))
        assert [either_gateway.pupil().status(url) for _ in range(2)] == [200, 200]
        return scorings(either_gateway, url) == 1

    eventually(is_cached_again)


def test_the_cache_holds_no_text_or_address(gateway, origin):
    assert still_filters(gateway, origin)
    stored = b"".join(file.read_bytes() for file in (gateway.data_dir / "cache").glob("cache.db*"))
    assert b"light-text" in stored
    assert not any(word in stored for word in (b"hardcore", b"chlorophyll", b"origin.test"))


def test_a_full_disk_lets_nothing_through(tmp_path, origin):
    with Gateway(tmp_path) as gateway:
        gateway.log.unlink()  # the limit would apply to it too, and is not what is tested
        for process in gateway.processes():
            process.rlimit(resource.RLIMIT_FSIZE, (0, 0))
        assert still_filters(gateway, origin)
        assert "<form" not in gateway.pupil().get(origin.publish(BAD)).text


def test_a_locked_database_keeps_the_rules(gateway, pupil, origin):
    url = origin.publish(OK, host="other.test")
    gateway.poesia("deny", "other.test", "--client", pupil.address)
    eventually(lambda: pupil.status(url) == 403)
    with contextlib.closing(sqlite3.connect(gateway.data_dir / "poesia.sqlite")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        assert pupil.status(url) == 403
        assert still_filters(gateway, origin)


def test_a_broken_or_deleted_script_changes_nothing(script_gateway, origin):
    script = script_gateway.folder / "gateway.py"
    script.write_text("def broken(")
    eventually(lambda: "error in script" in script_gateway.output)
    assert still_filters(script_gateway, origin)
    script.unlink()
    time.sleep(2)  # mitmproxy looks once a second, and says nothing at this verbosity
    assert still_filters(script_gateway, origin)


@pytest.mark.parametrize("script", [None, ROOT / "addons" / "gateway.py"], ids=["serve", "mitmdump"])
def test_a_missing_model_stops_the_start(tmp_path, script):
    shutil.copytree(SHIPPED_MODELS, tmp_path / "models", ignore=shutil.ignore_patterns("text"))
    gateway = Gateway(tmp_path, script, models_dir=tmp_path / "models")
    gateway.launch()
    assert gateway.process.wait(120) != 0
    assert "cannot be loaded" in gateway.output


@pytest.mark.parametrize(
    ("body", "coding"),
    [
        (lambda: OK + b" " * 16 * MB, None),
        (lambda: gzip.compress(OK + b" " * 100 * MB, 1), "gzip"),
        (lambda: brotli.compress(OK + b" " * 512 * MB, quality=1), "br"),
        (lambda: b"<div>" * 200_000, None),
        (lambda: b"<b>" * 100_000 + b"</b>" * 100_000, None),
    ],
    ids=["large", "gzip bomb", "brotli bomb", "unclosed", "deep"],
)
def test_what_is_past_the_limits_is_refused_with_the_ask_form(gateway, pupil, origin, body, coding):
    (proxy,) = gateway.processes("proxy_process")
    before = proxy.memory_info().rss
    reply = pupil.get(origin.publish(body(), headers={"Content-Encoding": coding}))
    assert reply.status == 403
    assert pupil.ask(reply).status == 303
    assert proxy.memory_info().rss - before < 100 * MB


def test_an_endless_page_is_refused(pupil, origin):
    def endless(request):
        request.start(200, {"Content-Type": "text/html", "Transfer-Encoding": "chunked"})
        for _ in range(1000):
            request.chunk(OK * 3000)

    assert pupil.status(origin.route(endless)) == 403


def test_nesting_that_hides_from_the_estimate_meets_the_time_limit(gateway, pupil, origin):
    assert pupil.status(origin.publish(b"<div></ol>" * 150_000)) == 503
    assert still_filters(gateway, origin)


def test_a_page_just_under_the_limit_is_read_to_its_end(pupil, origin):
    padding = b"<!--" + b" " * (16 * MB - 2000) + b"-->"
    assert pupil.status(origin.publish(padding + BAD)) == 403
    assert pupil.get(origin.publish(padding + OK)).body == padding + OK


def test_a_blocked_page_is_quoted_again_without_a_worker(tmp_path):
    content = Content(Kind.PAGE, "", "text/html", page(BAD_TEXT).encode())

    async def judge_twice():
        async with Engine(Settings(data_dir=tmp_path)) as engine:
            first = await engine.judge(content, PRESETS["secondary"])
            engine.pools.clear()
            return first, await engine.judge(content, PRESETS["secondary"])

    first, second = asyncio.run(judge_twice())
    assert first.passages
    assert (second.allowed, second.passages, second.terms) == (False, first.passages, first.terms)
