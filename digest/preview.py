"""The digest that a reader would get now. It stores and mails nothing.

The admin runs it as a process of its own, so that the gateway neither loads the topic model nor parses
newspapers. It reads a request as JSON on its standard input, and prints the answer.
"""

import asyncio
import json
import os
import sys
from dataclasses import asdict, replace
from datetime import datetime
from pathlib import Path
from typing import Any

from poesia.core.settings_sources import load_settings
from poesia.digest.editor import Editor, oldest_news
from poesia.digest.polling import Poll, problem_of
from poesia.digest.profile import Profile
from poesia.digest.screening import Screen
from poesia.engine.gate import Gate, open_gate
from poesia.models.topics.classifier import SHIPPED, TopicModel
from poesia.store.database import Database
from poesia.store.digest_issues import items_of
from poesia.store.digest_readers import Reader
from poesia.store.digest_sources import Article, Source, articles_since

MOST_READ = 100  # articles, shared among the sources
MOST_POLLED = 10  # sources, those read longest ago; for the others, the articles in the store serve
FOR_PAGES, FOR_A_SOURCE = 5, 30  # seconds


async def preview(gate: Gate, database: Database, reader: Reader, sources: list[Source]) -> dict[str, Any]:
    model, zone = TopicModel(gate.engine.settings.digest_model or SHIPPED), gate.school.current.time_zone
    oldest, by_id = oldest_news(datetime.now(zone).date(), zone), {each.id: each for each in sources}
    with database.read() as connection:
        articles, past = articles_since(connection, oldest), items_of(connection, reader.id)
    known = {(article.source_id, article.link) for article in articles}
    polled, problems = sorted(sources, key=lambda source: source.polled or 0)[:MOST_POLLED], {}

    async def read(source: Source) -> None:
        poll = Poll(gate, model, source, [reader.group], oldest)
        try:
            listing, _ = await asyncio.wait_for(poll.listing({}), FOR_A_SOURCE)
            assert listing
            by_id[source.id] = replace(source, paper=source.paper or listing.title)
            new: list[Article] = [each for each in listing.articles if (source.id, each.link) not in known]
            articles.extend([each async for each in poll.read(new[: MOST_READ // len(polled)], FOR_PAGES)])
        except Exception as error:  # as in a run
            problems[source.name] = problem_of(error)

    await asyncio.gather(*map(read, polled))
    screen, news = Screen(gate, reader.group), [each for each in articles if each.time >= oldest]
    profile = await screen.profile(Profile.from_json(reader.profile))
    chosen = await Editor(model, list(by_id.values()), news, zone).choose(screen, profile, past)
    return {"items": [asdict(item) | {"meaning": ""} for item in chosen], "problems": problems}


async def main(workers: Path) -> None:
    settings, asked = load_settings(), json.load(sys.stdin)
    database, sources = Database(settings), [Source(**each) for each in asked["sources"]]
    async with open_gate(settings, database, workers) as gate:
        print(json.dumps(await preview(gate, database, Reader(**asked["reader"]), sources)), flush=True)
    os._exit(0)  # without waiting for the thread of a download that was given up


if __name__ == "__main__":
    os.nice(5)
    asyncio.run(main(Path(sys.argv[1])))
