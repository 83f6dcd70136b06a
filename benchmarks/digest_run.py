"""Times `poesia digest run` for a school: `PYTHONPATH=tests python benchmarks/digest_run.py NEWS READERS`.

NEWS is a gzipped file of JSON lines with `title` and `text`. On each of three days, 20 sources have ten new
articles each. Every reader has interests of their own, and wants the digest by mail.
"""

import gzip
import json
import logging
import random
import resource
import subprocess
import sys
import time
from datetime import date, timedelta
from html import escape
from pathlib import Path
from tempfile import TemporaryDirectory

import trustme
from digest_readers import SUBJECTS

from poesia.core.settings import Settings, network
from poesia.core.settings_sources import as_variables
from poesia.digest.profile import Profile
from poesia.store.database import Database
from poesia.store.digest_readers import Reader, add_reader
from poesia.store.digest_sources import Source, add_sources
from support.gateway import BIN
from support.newsroom import EVERY_DAY, MailServer, rss
from support.origin import Origin

SOURCES, ARTICLES, DAYS = 20, 10, 3
TOPICS = [f"{number:02}000000" for number in range(1, 18)]
KEYWORDS = [words[0] for words in SUBJECTS.values()]


def reader(number: int, chance: random.Random) -> Reader:
    topics, keywords = (dict.fromkeys(chance.sample(each, 3), 3) for each in (TOPICS, KEYWORDS))
    profile = Profile(days=EVERY_DAY, topics=topics, keywords=keywords)
    return Reader(f"Reader {number}", f"reader{number}@school.test", "", profile.as_json())


def feed(origin: Origin, articles: list[dict]) -> str:
    def page(title: str, text: str) -> str:
        paragraphs = "".join(f"<p>{escape(line)}</p>" for line in text.splitlines())
        return origin.publish(f"<article><h1>{escape(title)}</h1>{paragraphs}</article>", host="127.0.0.1")

    return rss(*((each["title"], each["text"][:200], page(each["title"], each["text"])) for each in articles))


def main(news: str, readers: str) -> None:
    logging.getLogger("mail.log").setLevel(logging.ERROR)  # aiosmtpd warns at every sign-in
    chance, authority = random.Random(0), trustme.CA()
    with gzip.open(news, "rt", encoding="utf-8") as lines:
        unread = chance.sample(list(map(json.loads, lines)), SOURCES * ARTICLES * DAYS)
    with (
        TemporaryDirectory() as home,
        Origin() as origin,
        MailServer(authority) as mail,
        authority.cert_pem.tempfile() as trusted,
    ):
        settings = Settings(
            data_dir=Path(home),
            allow_destination=(network("127.0.0.1"),),
            trust_ca=(Path(trusted),),
            digest_smtp=mail.url,
            digest_from="news@school.test",
            digest_url="https://gateway.school.test",
        )
        urls = [origin.publish("", host="127.0.0.1", path=f"/feed/{number}") for number in range(SOURCES)]
        with Database.open(settings).write() as connection:
            add_sources(connection, list(map(Source, urls)))
            for number in range(int(readers)):
                add_reader(connection, reader(number, chance))
        for day in range(DAYS):
            for number in range(SOURCES):
                body = feed(origin, [unread.pop() for _ in range(ARTICLES)])
                origin.publish(body, "application/rss+xml", host="127.0.0.1", path=f"/feed/{number}")
            command = [BIN / "poesia", "digest", "run", "--date", str(date.today() + timedelta(day))]
            started = time.perf_counter()
            said = subprocess.check_output(command, env=as_variables(settings), text=True).splitlines()
            print(f"Day {day + 1}: {time.perf_counter() - started:.1f} s.", ". ".join(said[-3:]))
    print(f"Largest process: {resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss // 1024} MB")


if __name__ == "__main__":
    main(*sys.argv[1:])
