"""Under load, pictures wait their turn."""

import asyncio
import io
import threading
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import replace
from pathlib import Path

import pytest
from PIL import Image

from poesia.core.content import Content, Kind
from poesia.core.errors import TooBusy
from poesia.core.settings import Settings
from poesia.engine.buffer_budget import BUDGET
from poesia.engine.pool import FOR_PICTURES, RECENT_JOBS, Pool
from poesia.engine.protocol import Plan, Score, Scored
from poesia.store.database import Database
from poesia.store.schema import blocks
from support.tiny_classifier import SKINLESS_COLOUR, plain_picture

AS_PICTURE = {"Accept": "image/*", "Sec-Fetch-Dest": "image"}


class QueueOnly(Pool):
    """One worker that only notes whose job it was given."""

    def __init__(self, seconds_a_job=0.0, **limits):
        super().__init__(Path(), 1, print, replace(FOR_PICTURES, **limits))
        self._durations.extend([seconds_a_job] * RECENT_JOBS)
        self.served = []

    async def _exchange(self, job):
        await asyncio.sleep(0)
        self.served.append(job.plan.key)
        return Scored({}, {}, [])

    def refusals(self, devices, size=0):
        """All are asked for at once, in this order."""

        async def ask():
            content = Content(Kind.PICTURE, body=bytes(size))
            jobs = (
                self.run(Score(content, Plan(each, [], [], {}, {}, {})), Scored, each) for each in devices
            )
            return await asyncio.gather(*jobs, return_exceptions=True)

        answers = asyncio.run(ask())
        assert all(isinstance(answer, Scored | TooBusy) for answer in answers)
        return Counter(
            each for each, answer in zip(devices, answers, strict=True) if isinstance(answer, TooBusy)
        )


@pytest.mark.parametrize("addresses", [30, 1])
def test_a_class_has_room_even_on_slow_cores_and_behind_one_address(addresses):
    pool = QueueOnly(seconds_a_job=0.1)
    assert not pool.refusals([str(number % addresses) for number in range(30 * 12)], size=300_000)
    assert (len(pool.served), pool.places) == (360, 0)


def test_devices_take_turns():
    pool = QueueOnly()
    assert not pool.refusals("a" * 50 + "bbbccc")
    assert "".join(pool.served).startswith("abcabcabca")


@pytest.mark.parametrize("limit", [{"places": 40}, {"foreseen_wait": 19.5}])
def test_only_the_device_that_floods_is_refused(limit):
    assert QueueOnly(seconds_a_job=1, **limit).refusals("a" * 50 + "bbb") == {"a": 30}


def test_pictures_give_way_to_pages(gateway, pupil, origin):
    assert pupil.status(origin.publish(plain_picture(SKINLESS_COLOUR, size=(201, 99)), "image/png")) == 200
    own = gateway.processes()[0].nice()
    assert {each.nice() for each in gateway.processes("fork_server")} == {own, min(own + 5, 19)}


def test_a_picture_that_missed_its_turn_is_not_shown_or_logged_as_a_block(gateway, pupil, origin):
    size, is_over = 15 * 2**20, threading.Event()

    def stall(request):
        request.start(200, {"Content-Type": "image/png", "Content-Length": size})
        request.wfile.write(plain_picture(SKINLESS_COLOUR).ljust(size, b"\0")[: size // 2])
        is_over.wait(60)
        request.wfile.write(bytes(size // 2))

    urls = [origin.route(stall) for _ in range(BUDGET // 2 // size + 1)]
    with ThreadPoolExecutor(len(urls)) as browser:
        replies = as_completed([browser.submit(pupil.get, url, AS_PICTURE) for url in urls])
        missed = next(replies).result()
        is_over.set()
        assert {reply.result().status for reply in replies} == {200}
    blocked = pupil.get(origin.publish(plain_picture(), "image/png"), AS_PICTURE)

    assert (missed.status, missed.headers["Cache-Control"], blocked.status) == (503, "no-store", 403)
    assert Image.open(io.BytesIO(missed.body)).tobytes() != Image.open(io.BytesIO(blocked.body)).tobytes()
    with Database(Settings(data_dir=gateway.data_dir)).read() as connection:
        logged = {row.address for row in connection.execute(blocks.select())}
    assert logged & {missed.url, blocked.url} == {blocked.url}
