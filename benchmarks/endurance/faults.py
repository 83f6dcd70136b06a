"""What is done to the gateway while the pupils browse. Only its own processes are ever killed."""

import contextlib
import random
import sqlite3
import time
from concurrent.futures import ThreadPoolExecutor
from http.client import HTTPConnection

import psutil
from pupils import PICTURE, Record, Sites

from poesia.cache.disk import SIZE_LIMIT, DiskCache
from support.gateway import Gateway, Pupil

RUSH_DEVICES, RUSH_PICTURES = 600, 3


def _kill(processes: list[psutil.Process]) -> None:
    for process in processes:
        with contextlib.suppress(psutil.NoSuchProcess):
            process.kill()


def kill_workers(gateway: Gateway, *_: object) -> None:
    _kill(gateway.processes("fork_server"))


def kill_a_proxy(gateway: Gateway, *_: object) -> None:
    _kill(gateway.processes("proxy_process")[:1])


def corrupt_the_cache(gateway: Gateway, *_: object) -> None:
    for file in (gateway.data_dir / "cache").glob("cache.db*"):
        with contextlib.suppress(FileNotFoundError), file.open("r+b") as damaged:
            damaged.write(b"junk" * (file.stat().st_size // 4))


def fill_the_cache(gateway: Gateway, *_: object) -> None:
    with contextlib.closing(DiskCache(gateway.data_dir / "cache")) as cache:
        for number in range(SIZE_LIMIT // 2**20 + 50):
            cache.set(f"filling {number}", "x" * 2**20)


def lock_the_database(gateway: Gateway, *_: object) -> None:
    with contextlib.closing(sqlite3.connect(gateway.data_dir / "poesia.sqlite")) as holder:
        holder.execute("BEGIN EXCLUSIVE")
        time.sleep(12)


def kill_and_restart_everything(gateway: Gateway, *_: object) -> None:
    _kill(gateway.processes())
    gateway.process.wait()
    gateway.start()


def overload(gateway: Gateway, sites: Sites, record: Record) -> None:
    def fetch(device: Pupil, connection: HTTPConnection) -> None:
        for _ in range(RUSH_PICTURES):
            started = time.monotonic()
            reply = device.get(f"{sites.picture}?{random.getrandbits(48)}", PICTURE, connection=connection)
            record.outcomes.append(f"rush {reply.status}")
            if reply.status != 200:
                record.refusal_waits.append(time.monotonic() - started)
        connection.close()

    devices = [gateway.pupil() for _ in range(RUSH_DEVICES)]
    connections = [device.connect(sites.style) for device in devices]
    for device, connection in zip(devices, connections, strict=True):
        device.get(sites.style, connection=connection)  # so that the waits are not those of handshakes
    with ThreadPoolExecutor(RUSH_DEVICES) as together:
        list(together.map(fetch, devices, connections))


FAULTS = (
    kill_workers,
    kill_a_proxy,
    corrupt_the_cache,
    fill_the_cache,
    lock_the_database,
    kill_and_restart_everything,
    overload,
)
