"""Fits the weights of the mail signals in decision/signals.toml: `python benchmarks/mail_signals.py DATA`.

No real mail is used, so that the public corpus stays a test. The messages of written_mail.tsv are
model-written and model-labelled, and its harmless ones are made to look harmful. Real news stands for
ordinary mail: an article for a letter, and a dozen headlines for a newsletter. Their shares are assumed.
"""

import asyncio
import csv
import gzip
import json
import sys
from collections import defaultdict
from email.message import EmailMessage
from itertools import batched
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from scipy.optimize import minimize_scalar
from scipy.special import log_expit, logit

from poesia.channels.mail.parsing import read_mail
from poesia.core.categories import PORNOGRAPHY, PROFANITY
from poesia.core.content import Kind
from poesia.core.settings import Settings
from poesia.decision.presets import PRESETS
from poesia.engine.engine import Engine

HARD_SHARE = 0.05  # of harmless mail
SMALL_PRINT = """Click here for more.

You are receiving this message because you signed up with us or with one of our marketing partners.

We respect your privacy, and never send mail to anyone who has not asked for it.

To be removed from future mailings, follow the link below or reply with REMOVE in the subject.

Please allow five working days. We apologise for any inconvenience."""
# The kind of message, the category, the label of its harmful messages, and their share of that kind.
SIGNALS = {
    "mail-unprompted": ("new", PORNOGRAPHY, "adult", 0.03),
    "mail-reply": ("reply", PORNOGRAPHY, "adult", 0.001),
    "mail-reply-swearing": ("reply", PROFANITY, "abuse", 0.002),
}


def messages(data: Path):
    with Path(__file__).with_name("written_mail.tsv").open(encoding="utf-8") as written:
        rows = [row.values() for row in csv.DictReader(written, delimiter="\t", quoting=csv.QUOTE_NONE)]
    for label, kind, subject, text in rows:
        yield label, kind, subject, text
        if kind == "new":  # bulk mail is mostly small print, and often has one line to sell with
            yield label, kind, subject, f"{text}\n\n{SMALL_PRINT}"
            yield label, kind, "Hello", f"{text.partition('. ')[0]}\n\n{SMALL_PRINT}"
    with gzip.open(data / "news/topics/nyt_rss_2022.jsonl.gz", "rt", encoding="utf-8") as lines:
        news = list(map(json.loads, lines))
    for stories in batched(news[::3], 12):
        yield (
            "news",
            "new",
            "Today's headlines",
            "\n\n".join(f"{each['title']}\n\n{each['text']}" for each in stories),
        )
    for kind, stories in (("new", news[1::30]), ("reply", news[2::30])):
        yield from (("news", kind, each["title"], each["text"]) for each in stories)


async def log_odds(data: Path, settings: Settings) -> dict[tuple[str, str, str], list[float]]:
    """Of each body without any mail signal, by its kind, the category and its label."""
    found = defaultdict(list)
    async with Engine(settings) as engine:
        for label, kind, subject, text in messages(data):
            message = EmailMessage()
            message["Subject"] = subject
            message.set_content(text)
            [body] = (each for each in read_mail(bytes(message)).contents if each.kind is Kind.PAGE)
            verdict = await engine.judge(body, PRESETS["primary"])
            for category in (PORNOGRAPHY, PROFANITY):
                found[kind, category, label].append(
                    logit(np.clip(verdict.probabilities[category], 1e-6, 1 - 1e-6))
                )
    return found


def fitted(harmful: np.ndarray, hard: np.ndarray, ordinary: np.ndarray, share: float) -> float:
    """The shift of the log-odds under which the labels are likeliest."""

    def loss(weight: float) -> float:
        harmless = (
            HARD_SHARE * log_expit(-hard - weight).mean()
            + (1 - HARD_SHARE) * log_expit(-ordinary - weight).mean()
        )
        return -share * log_expit(harmful + weight).mean() - (1 - share) * harmless

    return minimize_scalar(loss, bounds=(-6, 6)).x


def main(data: Path) -> None:
    with TemporaryDirectory() as folder:
        found = asyncio.run(log_odds(data, Settings(data_dir=Path(folder))))
    for name, (kind, category, label, share) in SIGNALS.items():
        sorts = {each: np.array(found[kind, category, each]) for each in (label, "ham", "news")}
        weight, threshold = fitted(*sorts.values(), share), logit(PRESETS["secondary"].threshold(category))
        held = (f"{each} {(odds + weight > threshold).sum()} of {len(odds)}" for each, odds in sorts.items())
        print(f"{name}: weight {weight:.2f}, which holds {', '.join(held)}")


if __name__ == "__main__":
    main(Path(sys.argv[1]))
