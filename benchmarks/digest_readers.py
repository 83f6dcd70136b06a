"""Simulated readers of the digest: `python benchmarks/digest_readers.py DATA [SEED]`.

What a reader really wants is hidden from the digest: the New York Times's own subject tags.
"""

import gzip
import json
import random
import sys
from collections import Counter
from collections.abc import Sequence
from pathlib import Path
from unittest.mock import patch

import numpy as np

from poesia.digest import relevance, taste
from poesia.digest.keywords import mentions
from poesia.digest.meanings import understood, vectors
from poesia.digest.profile import Profile
from poesia.digest.sentences import sentences
from poesia.digest.stories import Told
from poesia.digest.summary import SENTENCES, candidates, summarise
from poesia.models.topics.classifier import TopicModel
from poesia.models.topics.encoder import Vectors, unit
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article

READERS, DAYS, SHOWN, INTERESTS = 60, 10, 10, 3
VOTING, SLIPS = 0.7, 0.1  # the share of items that get a vote, and of votes that are wrong
DISLIKE = 0.8  # against 1 for a like
# A tag, and a keyword for it in English, Spanish, Italian and French.
SUBJECTS = {
    "Global Warming": (
        "climate change",
        "cambio climático",
        "cambiamento climatico",
        "changement climatique",
    ),
    "Inflation (Economics)": ("inflation", "inflación", "inflazione", "inflation"),
    "Books and Literature": ("books", "libros", "libri", "livres"),
    "Colleges and Universities": ("university", "universidad", "università", "université"),
    "Oil (Petroleum) and Gasoline": ("oil", "petróleo", "petrolio", "pétrole"),
    "Theater": ("theatre", "teatro", "teatro", "théâtre"),
    "Immigration and Emigration": ("immigration", "inmigración", "immigrazione", "immigration"),
    "Floods": ("floods", "inundaciones", "alluvioni", "inondations"),
    "Cooking and Cookbooks": ("cooking", "cocina", "cucina", "cuisine"),
    "Vaccination and Immunization": ("vaccines", "vacunas", "vaccini", "vaccins"),
    "Soccer": ("soccer", "fútbol", "calcio", "football"),
    "Agriculture and Farming": ("farming", "agricultura", "agricoltura", "agriculture"),
    "Wages and Salaries": ("wages", "salarios", "stipendi", "salaires"),
    "Space and Astronomy": ("astronomy", "astronomía", "astronomia", "astronomie"),
    "Museums": ("museums", "museos", "musei", "musées"),
}


def rows(file: Path) -> list[dict]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]


def rocchio(past: Sequence[Item], meanings: Vectors) -> Vectors:
    """The alternative to the digest's k-NN."""
    liked, disliked = (vectors(item.meaning for item in past if item.vote == vote) for vote in (1, -1))
    direction = unit(liked.sum(axis=0)) - DISLIKE * unit(disliked.sum(axis=0))
    return np.clip(meanings @ direction / taste.DECISIVE, -1, 1)


def precision_by_day(days, profile, wanted, model, seed):
    chance, past = random.Random(seed), []
    for articles in days:
        told, shown = Told(past), []
        for article, *_ in relevance.rank(articles, profile, past, model):
            if article not in told:
                told.add(article)
                shown.append(article)
            if len(shown) == SHOWN:
                break
        for each in shown:
            vote = (1 if each.url in wanted else -1) * (-1 if chance.random() < SLIPS else 1)
            vote *= chance.random() < VOTING
            past.append(Item(each.url, each.title, "", "", "", "", 0, [], each.meaning, vote))
        yield sum(each.url in wanted for each in shown) / SHOWN


def feedback(news, articles, model, seed):
    chance, size = random.Random(seed), len(articles) // DAYS
    days = [articles[day * size :][:size] for day in range(DAYS)]
    tags = [
        tag
        for tag, count in Counter(tag for row in news for tag in row["tags"]).items()
        if 40 <= count <= 200
    ]
    readers = []
    for _ in range(READERS):
        hidden = chance.sample(tags, INTERESTS)
        # The reader ticks the broad topic under which each interest mostly falls.
        ticked = [
            Counter(r["iptc"] for r in news if tag in r["tags"] and r["iptc"]).most_common(1)
            for tag in hidden
        ]
        wanted = {str(number) for number, row in enumerate(news) if set(hidden) & set(row["tags"])}
        readers.append((Profile(topics={topic: 3 for [(topic, _)] in ticked}), wanted))
    for name, method in {
        "No feedback": lambda _, meanings: np.zeros(len(meanings)),
        "Rocchio": rocchio,
        "k-NN": taste.leaning,
    }.items():
        with patch.object(relevance, "leaning", method):
            found = np.array(
                [list(precision_by_day(days, *each, model, seed + n)) for n, each in enumerate(readers)]
            )
        margin = 1.96 * found.mean(axis=1).std() / READERS**0.5
        print(
            f"{name}: precision at 10 is {found.mean():.3f} ± {margin:.3f}, by day {found.mean(0).round(2)}"
        )


def keywords(news, articles, model):
    for place, language in enumerate(("en", "es", "it", "fr")):
        hits = []
        for tag, words in SUBJECTS.items():
            ranking = relevance.rank(articles, Profile(keywords={words[place]: 3}), [], model)
            hits += [tag in news[int(next(ranking).article.url)]["tags"] for _ in range(SHOWN)]
        print(f"Keywords in {language}, English articles: precision at 10 is {np.mean(hits):.2f}")


def summaries(news, model, seed):
    """Spanish articles that name the reader's subject. Does the summary, whatever the keyword's language?"""
    chance, kept, lengths = random.Random(seed), Counter(), Counter()
    for english, spanish, *_ in SUBJECTS.values():
        about = [row for row in news if mentions("\n".join(sentences(row["text"])), "es", spanish)]
        for row in chance.sample(about, min(8, len(about))):
            article = Article("", "", row["title"], text=row["text"], language="es")
            made = {
                name: summarise(article, Profile(keywords=words), model, vectors([]))
                for name, words in {
                    "Spanish keyword": {spanish: 3},
                    "English keyword": {english: 3},
                    "No profile": {},
                }.items()
            } | {"First sentences": " ".join(candidates(article)[:SENTENCES])}
            kept.update(
                {name: int(mentions(text, "es", spanish)) for name, text in made.items()} | {"all": 1}
            )
            lengths.update({name: len(text) for name, text in made.items()})
    for name, length in lengths.items():
        print(
            f"{name}: {kept[name]} of {kept['all']} name the subject, in {length // kept['all']} characters"
        )


def main(data: Path, seed: int) -> None:
    model = TopicModel()
    news = sorted(rows(data / "news/topics/nyt_rss_2022.jsonl.gz"), key=lambda row: row["date"])
    articles = [
        understood(Article("", str(n), row["title"], text=row["text"]), model) for n, row in enumerate(news)
    ]
    feedback(news, articles, model, seed)
    keywords(news, articles, model)
    summaries(rows(data / "news/topics/es_press_2016.jsonl.gz"), model, seed)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]) if sys.argv[2:] else 1)
