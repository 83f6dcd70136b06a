"""Times each feature through the interface that users call, small and large, on a new gateway:

    PYTHONPATH=tests python benchmarks/features.py PAGES

The text is drawn at random from the saved pages, so none of it has been seen or cached.
"""

import json
import random
import smtplib
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path
from tempfile import TemporaryDirectory

from aiosmtpd.controller import Controller
from aiosmtpd.handlers import Sink
from selectolax.lexbor import LexborHTMLParser

from support.documents import PDF, pdf
from support.gateway import BIN, Gateway, free_port
from support.icap import Icap
from support.mail import message
from support.origin import Handler, Origin
from support.pages import page
from support.threads import HATEFUL, OATH

type Job = Callable[[], object]


class Features:
    """Each method prepares a job of the given size."""

    def __init__(self, gateway: Gateway, origin: Origin, paragraphs: list[str]) -> None:
        self._gateway, self._origin, self._paragraphs = gateway, origin, paragraphs
        self._chance = random.Random()

    def thread(self, comments: int) -> Job:
        posts = self._drawn(comments)
        posts[::25], posts[3::25] = [HATEFUL] * len(posts[::25]), [OATH] * len(posts[3::25])
        return self._fetching(self._origin.publish(page("\n".join(posts))))

    def chat(self, words: int) -> Job:
        said = " ".join(self._drawn(words)).split()[:words]

        def answer(request: Handler) -> None:
            request.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
            for word in said:
                request.chunk(f"data: {json.dumps({'delta': {'text': f' {word}'}})}\n\n".encode())
            request.chunk(b"")

        return self._fetching(self._origin.route(answer))

    def pdf(self, pages: int) -> Job:
        return self._fetching(self._origin.publish(pdf("\n".join(self._drawn(14 * pages))), PDF))

    def icap(self, paragraphs: int) -> Job:
        body = page("\n".join(self._drawn(paragraphs))).encode()

        def ask() -> None:
            with Icap(self._gateway) as client:
                client.respmod(body[:60_000])

        return ask

    def mail(self, paragraphs: int) -> Job:
        letter, port = message("\n\n".join(self._drawn(paragraphs))), self._gateway.settings["smtp_listen"]

        def send() -> None:
            with smtplib.SMTP(port) as smtp:
                smtp.send_message(letter)

        return send

    def check(self, files: int) -> Job:
        names = [self._gateway.folder / f"{number}.html" for number in range(files)]
        for name in names:
            name.write_text(page("\n".join(self._drawn(20))))
        command = [BIN / "poesia", "check", "--json", "--data-dir", self._gateway.data_dir, *names]
        return lambda: subprocess.run(command, stdout=subprocess.DEVNULL)

    def _drawn(self, count: int) -> list[str]:
        return self._chance.choices(self._paragraphs, k=count)

    def _fetching(self, url: str) -> Job:
        return lambda: self._gateway.pupil().get(url)


SIZES = {
    "thread": (50, 500),
    "chat": (100, 3000),
    "pdf": (2, 500),
    "icap": (10, 200),
    "mail": (3, 1000),
    "check": (1, 1000),
}


def main(folder: str) -> None:
    trees = (LexborHTMLParser(file.read_bytes(), encoding=True) for file in Path(folder).rglob("*.html"))
    texts = (" ".join(node.text().split()) for tree in trees for node in tree.css("p"))
    paragraphs, relay = (
        [text for text in texts if 60 < len(text) < 500],
        Controller(Sink(), "127.0.0.1", free_port()),
    )
    channels = {name: f"127.0.0.1:{free_port()}" for name in ("icap_listen", "smtp_listen")}
    relay.start()
    with (
        TemporaryDirectory() as home,
        Origin() as origin,
        Gateway(Path(home), smtp_relay=f"127.0.0.1:{relay.port}", **channels) as gateway,
    ):
        features = Features(gateway, origin, paragraphs)
        for name, sizes in SIZES.items():
            for size in sizes:
                waits = []
                for job in (getattr(features, name)(size) for _ in range(3)):
                    started = time.perf_counter()
                    job()
                    waits.append(time.perf_counter() - started)
                print(f"{name:7} {size:5}: {sorted(waits)[1]:7.3f} s", flush=True)
    relay.stop()


if __name__ == "__main__":
    main(*sys.argv[1:])
