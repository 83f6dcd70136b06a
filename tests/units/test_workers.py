"""Workers come and go, so that memory does not grow."""

import asyncio

import psutil

from poesia.core.settings import Settings
from poesia.engine.engine import Engine


def test_spare_workers_and_old_ones_are_retired(tmp_path, monkeypatch):
    others = psutil.Process().children()

    async def workers_once(holds):
        (server,) = (each for each in psutil.Process().children() if each not in others)
        async with asyncio.timeout(20):
            while not holds(workers := {each.pid for each in server.children()}):
                await asyncio.sleep(0.02)
        return workers

    async def run():
        async with Engine(Settings(data_dir=tmp_path)) as engine:
            await asyncio.gather(*(engine.concern(f"homework {each}", each) for each in "abc"))
            await workers_once(lambda workers: len(workers) == 3)
            monkeypatch.setattr("poesia.engine.pool.SPARE_SECONDS", 0)
            kept = await workers_once(lambda workers: len(workers) == 1)
            monkeypatch.setattr("poesia.engine.pool.RETIRE_AFTER_JOBS", 2)
            assert [await engine.is_working("") for _ in range(2)] == [True, True]
            await workers_once(lambda workers: len(workers) == 1 and workers != kept)

    asyncio.run(run())
