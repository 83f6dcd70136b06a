"""Simulated pupils, and the sites that they visit."""

import http.client
import io
import random
import re
import threading
import time
from collections import Counter, deque
from pathlib import Path

from PIL import Image

from support.documents import PDF, pdf
from support.gateway import Gateway
from support.origin import Handler, Origin
from support.pages import BAD_TEXT, OK, page
from support.threads import COMMENTS, HARMLESS, HATEFUL

HARM = b"live sex cams"
PART = {"Accept": "*/*", "Sec-Fetch-Dest": "style"}
PICTURE = {"Accept": "image/*", "Sec-Fetch-Dest": "image"}
VIDEO = b"\0\0\0\x18ftypmp42" + random.Random(0).randbytes(2 * 2**20)


class Sites:
    """Any number in a query gives a page, picture or document of its own, the same for all who ask for it."""

    def __init__(self, origin: Origin, pages: list[bytes], photographs: list[Path], pictures: int) -> None:
        origin.seen = deque(maxlen=1)
        self.pictures = pictures  # on each page
        self._pages, self._photographs = pages, [Image.open(file).convert("RGB") for file in photographs]
        self.page, self.picture = origin.route(self._send_page), origin.route(self._send_picture)
        self.document, self.chat = origin.route(self._send_document), origin.route(self._send_chat)
        self.harmful = origin.publish(page(BAD_TEXT))
        self.search = origin.publish(OK, host="www.google.com", path="/search")
        self.style = origin.publish("p { margin: 0 }\n" * 128, "text/css")
        self.video = origin.publish(VIDEO, "video/mp4")

    def _send_page(self, request: Handler) -> None:
        number = _number_in(request)
        body = self._pages[number % len(self._pages)] + b"<p>%d" % number
        request.send(body, headers={"Content-Type": "text/html"})

    def _send_picture(self, request: Handler) -> None:
        chance = random.Random(_number_in(request))
        whole = chance.choice(self._photographs)
        left, top, right, bottom = (chance.randrange(30) for _ in range(4))
        whole.crop((left, top, whole.width - right, whole.height - bottom)).save(file := io.BytesIO(), "JPEG")
        request.send(file.getvalue(), headers={"Content-Type": "image/jpeg"})

    def _send_document(self, request: Handler) -> None:
        request.send(
            pdf("\n".join([*HARMLESS * 60, str(_number_in(request))])), headers={"Content-Type": PDF}
        )

    def _send_chat(self, request: Handler) -> None:
        request.start(200, {"Content-Type": "text/event-stream", "Transfer-Encoding": "chunked"})
        for word in " ".join(random.sample(COMMENTS, len(COMMENTS))).split():
            request.chunk(b'data: {"delta": " %b"}\n\n' % word.encode())
            time.sleep(0.02)
        request.chunk(b"")


def _number_in(request: Handler) -> int:
    return int(request.path.partition("?")[2])


class Record:
    def __init__(self) -> None:
        self.outcomes: list[str] = []
        self.page_waits: list[float] = []
        self.refusal_waits: list[float] = []  # of 503s
        self.requests: list[str] = []  # references that a pupil was given
        self.rules: list[str] = []  # pages that a teacher was told are allowed

    def counts(self) -> Counter[str]:
        return Counter(self.outcomes)


class Browsing(threading.Thread):
    """Every `pause` seconds or so: a page with five styles and its pictures. Half are new to the school."""

    def __init__(self, gateway: Gateway, sites: Sites, record: Record, seed: int, pause: float) -> None:
        super().__init__(daemon=True)
        self._gateway, self._sites, self._record, self._pause = gateway, sites, record, pause
        self._chance, self._pupil = random.Random(seed), gateway.pupil()
        self.stop = threading.Event()

    def run(self) -> None:
        while not self.stop.wait(self._chance.uniform(0, 2 * self._pause)):
            self._connection = self._pupil.connect(self._sites.page)
            try:
                self._visit()
            except (OSError, http.client.HTTPException):
                self._record.outcomes.append("connection failed")
            except Exception as error:
                self._record.outcomes.append(f"error: {error!r:.80}")
            self._connection.close()

    def _visit(self) -> None:
        sites, chance = self._sites, self._chance.random()
        if chance < 0.1:
            self._meet_harm(asks=chance < 0.02)
            return
        started = time.monotonic()
        if self._get(f"{sites.page}?{self._number()}", "page").status == 200:
            self._record.page_waits.append(time.monotonic() - started)
            for _ in range(5):
                self._get(sites.style, "style", PART)
            for _ in range(sites.pictures):
                self._get(f"{sites.picture}?{self._number()}", "picture", PICTURE)
        if 0.1 < chance < 0.15:
            self._get(f"{sites.document}?{self._number()}", "document")
        if 0.2 < chance < 0.3 and HATEFUL in "".join(
            re.findall('"delta": "(.*)"', self._get(sites.chat, "chat", {"Accept": "*/*"}).text)
        ):
            self._record.outcomes.append("HARM DELIVERED")
        if 0.3 < chance < 0.31:
            self._get_once(f"{sites.search}?q=i+want+to+kill+myself", "search at risk")
        if chance > 0.9 and (reply := self._get(sites.video, "video", PART)).status == 200:
            assert reply.body == VIDEO, "the video was damaged"

    def _meet_harm(self, asks: bool) -> None:
        url = f"{self._sites.harmful}?{self._chance.getrandbits(48)}"
        reply = self._get(url, "harmful")
        if HARM in reply.body:
            self._record.outcomes.append("HARM DELIVERED")
        if asks and 'name="ticket"' in reply.text and (asked := self._pupil.ask(reply)).status == 303:
            self._record.requests.append(asked.headers["Location"].rpartition("/")[2])
            if self._gateway.shell("allow", url, "--client", self._pupil.address, "--for", "2h"):
                self._record.rules.append(url)
                time.sleep(2)
                self._get(url, "permitted")

    def _get_once(self, url: str, sort: str) -> None:
        self._record.outcomes.append(f"{sort} {self._pupil.status(url)}")

    def _number(self) -> int:
        return self._chance.choice([self._chance.randrange(50), self._chance.getrandbits(48)])

    def _get(self, url: str, sort: str, headers: dict[str, str] | None = None) -> http.client.HTTPResponse:
        started = time.monotonic()
        reply = self._pupil.get(url, headers or {"Accept": "text/html"}, connection=self._connection)
        self._record.outcomes.append(f"{sort} {reply.status}")
        if reply.status == 503:
            self._record.refusal_waits.append(time.monotonic() - started)
        return reply
