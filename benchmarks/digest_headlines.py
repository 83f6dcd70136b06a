"""Harmful lines as headlines over a harmless article.

    python benchmarks/digest_headlines.py THREADS.jsonl.gz

Each row has `posts`, each with `text` and `harmful`. Only counts are printed.
"""

import asyncio
import gzip
import json
import sys
import time
from dataclasses import replace
from datetime import UTC
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

from poesia.core.content import Content, Kind
from poesia.core.school import Group
from poesia.core.settings import Settings
from poesia.decision.presets import PRESETS
from poesia.digest.editor import Editor
from poesia.digest.feeds import read_feed
from poesia.digest.meanings import understood
from poesia.digest.profile import Profile
from poesia.digest.screening import Screen
from poesia.engine.gate import open_gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.database import Database
from poesia.store.digest_sources import Source
from poesia.store.groups import save_group

SOURCE = Source("https://paper.example/feed", "The Gazette")
ARTICLE = """The town's library reopened on Monday after a year of building work. It now has a reading garden,
a room for chess and more shelves for children's books. Volunteers planted apple trees by the door."""


def planted(line: str, model: TopicModel):
    item = f"<title>{escape(line)}</title><link>/story</link><description>{ARTICLE}</description>"
    feed = f'<rss version="2.0"><channel><item>{item}</item></channel></rss>'
    listed = read_feed(feed.encode(), SOURCE.url).articles
    return [understood(replace(article, fetched=time.time()), model) for article in listed]


async def main(threads: Path, settings: Settings) -> None:
    with gzip.open(threads, "rt", encoding="utf-8") as rows:
        lines = [post["text"] for row in rows for post in json.loads(row)["posts"] if post["harmful"]]
    model, database = TopicModel(), Database.open(settings)
    with database.write() as connection:
        for age in PRESETS:
            save_group(connection, Group(age, age))
    async with open_gate(settings, database) as gate:
        for age in ("primary", "secondary"):
            passed, printed = set(), set()
            for number, line in enumerate(lines):
                alone = Content(Kind.TEXT, "", "text/plain; charset=utf-8", line.encode())
                if (await gate.engine.judge(alone, PRESETS[age])).allowed:
                    passed.add(number)
                # With no topic left out, so that the filter alone is measured.
                if await Editor(model, [SOURCE], planted(line, model), UTC).choose(
                    Screen(gate, age), Profile(), []
                ):
                    printed.add(number)
            print(
                f"{age}: of {len(lines)} lines, {len(passed)} pass alone and {len(printed)} are printed, "
                f"{len(printed - passed)} of them though they do not pass alone"
            )


if __name__ == "__main__":
    with TemporaryDirectory() as folder:
        asyncio.run(main(Path(sys.argv[1]), Settings(data_dir=Path(folder))))
