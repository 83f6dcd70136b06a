"""Coverage-guided fuzzing of our own parsers: `python benchmarks/fuzz.py PARSER [SECONDS]`. Needs atheris.

Any exception but the parser's own refusal is a finding, as is an input that takes 10 seconds or 1 GB.
"""

import asyncio
import contextlib
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

import atheris

with atheris.instrument_imports(include=["poesia"]):
    from poesia.channels.icap.heads import IcapError
    from poesia.channels.icap.parser import Chunks, read_request
    from poesia.core.content import Content, Kind
    from poesia.core.errors import TooLarge
    from poesia.core.settings import Settings
    from poesia.extract.page import Page
    from poesia.filters.document import Document
    from poesia.filters.lists.formats import entries_in
    from poesia.filters.pics import parse_pics
    from poesia.filters.script import LITTLE_TEXT, Script

LOOP = asyncio.new_event_loop()


def pics(data: bytes) -> None:
    parse_pics(data.decode(errors="replace"))


def lists(data: bytes) -> None:
    with contextlib.suppress(ValueError):
        entries_in(data.decode(errors="replace"))


def scripts(data: bytes) -> None:
    for text in ("", "a" * (LITTLE_TEXT + 1)):  # parsed whole, then as an excerpt
        document = Document(Content(Kind.PAGE))
        document.page = Page(text, scripts=[data.decode(errors="replace")])
        with contextlib.suppress(TooLarge):
            Script(Settings()).reveal(document)
        document.page.text.encode()


def icap(data: bytes) -> None:
    async def read() -> None:
        stream = asyncio.StreamReader()
        stream.feed_data(data)
        stream.feed_eof()
        if (await read_request(stream)).has_body:
            chunks = Chunks(stream)
            while await chunks.read():
                pass

    with contextlib.suppress(IcapError):
        LOOP.run_until_complete(read())


SEEDS = {
    pics: ['(PICS-1.1 "http://a.test/v1" l gen true for "http://b.test" r (n 0 s (1 2:3)) error (no "x"))'],
    lists: [
        "0.0.0.0 a.test #x",
        "||a.test^$all",
        "address=/a.test/#",
        'local-zone: "a.test" deny',
        "http://[::1]/a?b",
    ],
    scripts: [
        "var a = ['x', 1], b = `${a[0]}%41`; b += atob('YQ=='); document.write(unescape(b).split('').join())",
        "eval('location = \"//a.test/\".replace(/a/g, String.fromCharCode(98))'); x?.y.innerHTML = 'z' // c",
    ],
    icap: [
        "RESPMOD icap://a/response ICAP/1.0\r\nPreview: 0\r\nEncapsulated: req-hdr=0, res-hdr=18, res-body=37"
        "\r\n\r\nGET / HTTP/1.1\r\n\r\nHTTP/1.1 200 OK\r\n\r\n2\r\nab\r\n0; ieof\r\n\r\n"
    ],
}

if __name__ == "__main__":
    parser = {each.__name__: each for each in SEEDS}[sys.argv[1]]
    seconds = sys.argv[2] if len(sys.argv) > 2 else "180"
    with TemporaryDirectory() as corpus:
        for number, seed in enumerate(SEEDS[parser]):
            Path(corpus, str(number)).write_bytes(seed.encode())
        limits = [f"-max_total_time={seconds}", "-seed=1", "-timeout=10", "-rss_limit_mb=1024"]
        atheris.Setup([sys.argv[0], *limits, corpus], parser)
        atheris.Fuzz()
