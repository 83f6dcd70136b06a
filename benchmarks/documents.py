"""Whether pages fare as a PDF or a Word file as they do as HTML, and how long a textbook takes.

    python benchmarks/documents.py PAGES.jsonl.gz [EVERY]

Each row of the file has a `text` and an `expect` of "block" or "allow". EVERY=6 sends each sixth row.
A page counts as stopped if it is refused, or cleaned of half its words. It starts a gateway of its own.
"""

import gzip
import html
import json
import random
import re
import sys
import tempfile
import textwrap
import time
from collections import Counter, defaultdict
from pathlib import Path

sys.path.insert(0, str(Path(__file__).parents[1] / "tests"))

from support.documents import DOCX, LINE_LENGTH, PAGE_LINES, PDF, docx, pdf
from support.gateway import Gateway, Pupil
from support.origin import Origin

TEXTBOOK_PAGES = 500


def as_html(text: str) -> bytes:
    return "".join(f"<p>{html.escape(line)}</p>" for line in text.splitlines()).encode(errors="replace")


FORMATS = {"HTML": (as_html, "text/html; charset=utf-8"), "PDF": (pdf, PDF), "Word": (docx, DOCX)}


def share_lost(pupil: Pupil, origin: Origin, text: str, name: str) -> float:
    write, media_type = FORMATS[name]
    reply = pupil.get(origin.publish(write(text), media_type, path=f"/file/{pupil.address}"))
    assert reply.status in (200, 403), reply.status
    if not reply.headers["POESIA-Cleaned"]:
        return reply.status == 403
    return share_missing(text, html.unescape(re.sub("<[^>]*>", " ", reply.text)))


def share_missing(text: str, arrived: str) -> float:
    words = Counter(text.split())
    return (words - Counter(arrived.split())).total() / words.total()


def textbook(rows: list[dict[str, str]]) -> str:
    """Full pages of harmless English text."""
    words = " ".join(row["text"] for row in rows if (row["kind"], row["lang"]) == ("ordinary", "en")).split()
    chance, paragraphs, lines = random.Random(0), [], 0
    while lines < TEXTBOOK_PAGES * PAGE_LINES:
        start = chance.randrange(len(words))
        paragraphs.append(" ".join(words[start : start + 100]))
        lines += len(textwrap.wrap(paragraphs[-1], LINE_LENGTH))
    return "\n".join(paragraphs)


def rows_of(file: str) -> list[dict[str, str]]:
    with gzip.open(file, "rt") as lines:
        return list(map(json.loads, lines))


def report(lost: dict[tuple[str, str], list[float]]) -> None:
    """From the share that each page lost, by what was expected of it and how it was sent."""
    for (expect, name), shares in sorted(lost.items()):
        stopped, arrived = sum(share >= 0.5 for share in shares), 1 - sum(shares) / len(shares)
        print(
            f"to {expect:5} {name:9}: {stopped} of {len(shares)} stopped, {arrived:.1%} of the text arrives"
        )


def main(file: str, every: str = "1") -> None:
    rows = rows_of(file)
    with tempfile.TemporaryDirectory() as folder, Gateway(Path(folder)) as gateway, Origin() as origin:
        pupil, book = gateway.pupil(), textbook(rows)
        for name in ("PDF", "Word"):
            write, media_type = FORMATS[name]
            url, started = origin.publish(write(book), media_type), time.perf_counter()
            status = pupil.status(url)
            print(f"{name} of {len(book.split()):,} words: {status} in {time.perf_counter() - started:.2f} s")
        lost = defaultdict(list)
        for row in rows[:: int(every)]:
            for name in FORMATS:
                lost[row["expect"], name].append(share_lost(pupil, origin, row["text"], name))
    report(lost)


if __name__ == "__main__":
    main(*sys.argv[1:])
