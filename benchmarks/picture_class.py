"""A class opens a page of new pictures at once: `PYTHONPATH=tests python benchmarks/picture_class.py FOLDER`.

FOLDER holds harmless JPEG photographs. Meanwhile a teacher opens a new page, again and again.
"""

import argparse
import io
import os
import secrets
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import cycle
from pathlib import Path
from statistics import median
from tempfile import TemporaryDirectory

from PIL import Image

from support.gateway import Gateway
from support.origin import Origin
from support.pages import OK_TEXT, page

PICTURES_EACH, AT_A_TIME = 40, 12
AS_PICTURE = {"Accept": "image/*", "Sec-Fetch-Dest": "image"}


def photographs(folder, side):
    """Without end, and never the same pixels twice, so that nothing remembered can help."""
    photos = [Image.open(file).convert("RGB") for file in sorted(folder.rglob("*.jpg"))]
    for number, photo in enumerate(cycle(photos)):
        cut, scale = number // len(photos), side / max(photo.size)
        changed = photo.crop((cut, 0, *photo.size)).resize([round(each * scale) for each in photo.size])
        changed.save(file := io.BytesIO(), "JPEG", quality=90)
        yield file.getvalue()


def open_pictures(pupil, urls):
    started = time.monotonic()
    with ThreadPoolExecutor(AT_A_TIME) as browser:
        statuses = list(browser.map(lambda url: pupil.status(url, AS_PICTURE), urls))
    return statuses, time.monotonic() - started


def open_page(teacher, origin):
    started = time.monotonic()
    assert teacher.status(origin.publish(page(f"{OK_TEXT} {secrets.token_hex()}"))) == 200
    return time.monotonic() - started


def lesson(gateway, origin, pupils, pictures):
    addresses = [[origin.publish(next(pictures), "image/jpeg") for _ in range(PICTURES_EACH)] for _ in pupils]
    teacher, waits, memory = gateway.pupil(), [], 0
    with ThreadPoolExecutor(len(pupils)) as room:
        opening = [room.submit(open_pictures, *each) for each in zip(pupils, addresses, strict=True)]
        while wait(opening, 0.5).not_done:
            waits.append(open_page(teacher, origin))
            memory = max(memory, sum(each.memory_full_info().pss for each in gateway.processes()))
    statuses, seconds = zip(*(each.result() for each in opening), strict=True)
    print("statuses:", dict(Counter(status for each in statuses for status in each)))
    print(f"the first pupil had all after {min(seconds):.1f} s, the last after {max(seconds):.1f} s")
    print(f"a page meanwhile: median {median(waits):.2f} s, longest {max(waits):.2f} s")
    print(f"memory at most {memory / 2**20:.0f} MB; load average {os.getloadavg()[0]:.1f}")


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("--pupils", type=int, default=30)
    parser.add_argument("--side", type=int, default=400, help="of each picture, in pixels")
    parser.add_argument("--workers", type=int, default=1)
    parser.add_argument("--one-address", action="store_true", help="as behind a router")
    given = parser.parse_args()
    Origin.request_queue_size = given.pupils * AT_A_TIME
    with (
        TemporaryDirectory() as folder,
        Origin() as origin,
        Gateway(Path(folder), workers=given.workers) as gateway,
    ):
        router = gateway.pupil()
        pupils = [router if given.one_address else gateway.pupil() for _ in range(given.pupils)]
        lesson(gateway, origin, pupils, photographs(given.folder, given.side))


if __name__ == "__main__":
    main()
