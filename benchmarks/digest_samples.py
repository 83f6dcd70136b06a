"""Loads real feeds, OPML files and article pages: `python benchmarks/digest_samples.py DATA`."""

import csv
import json
import re
import sys
import tarfile
from collections import Counter
from pathlib import Path
from tempfile import TemporaryDirectory
from urllib.parse import urlsplit

from poesia.digest.feeds import read_feed
from poesia.digest.newspaper_pages import with_its_page
from poesia.digest.opml import read_opml
from poesia.digest.rows import classified
from poesia.models.topics.classifier import TopicModel
from poesia.store.digest_sources import Article

BASE = "https://paper.example/"
# The first part of an article's path, mapped to IPTC's topics by a model.
SECTIONS = {
    "01000000": "culture musique livres cinema programme-tv arts-expositions bd theatre cultura espectaculos",
    "02000000": "police-justice seguridad",
    "04000000": "economie economia",
    "05000000": "campus",
    "06000000": "planete climat environnement",
    "11000000": "politique elections election-presidentielle-2017 politica",
    "13000000": "sciences espace pixels high-tech smartphone tecnologia ciencia",
    "15000000": "sport sports football ski mondial-2018 tournoi-des-6-nations deportes futbol",
}


def feeds(folder: Path) -> None:
    index = csv.DictReader((folder / "index.tsv").read_text("utf-8").splitlines(), delimiter="\t")
    expected = {row["file"]: int(row["items"]) for row in index if row["file"].startswith("feeds/")}
    found = {
        name: len(listing.articles)
        for name in expected
        if (listing := read_feed((folder / name).read_bytes(), BASE))
    }
    print(f"{len(found)} of {len(expected)} feeds, {sum(found.values())} of {sum(expected.values())} items")
    for name in expected:
        if found.get(name) != expected[name]:
            print(f"  {name}: {found.get(name)} of {expected[name]}")


def lists(folder: Path) -> None:
    for file in sorted(folder.glob("opml/*")):
        raw = file.read_bytes()
        print(f"{file.name}: {len(read_opml(raw).sources)} of {raw.count(b'xmlUrl')} feeds")


def pages(folder: Path) -> None:
    for answers in sorted(folder.glob("pages/*/*.json")):
        files = sorted(answers.parent.glob(f"{answers.stem}_*.html"))
        for file, expected in zip(files, json.loads(answers.read_text("utf-8")).values(), strict=False):
            article = with_its_page(Article(BASE, BASE, ""), file.read_bytes(), BASE, "text/html")
            wanted = _words(
                " ".join(line for part in expected["body"]["sections"] for line in part["paragraphs"])
            )
            kept = len(wanted & _words(article.text)) / len(wanted)
            has_author = bool(_words(article.author) & _words(" ".join(expected.get("authors", []))))
            has_title = _words(expected["title"]) <= _words(article.title)
            captions = len(article.captions.splitlines())
            print(
                f"{file.stem}: words {kept:.0%}, title {has_title}, author {has_author}, captions {captions}"
            )


def topics(folder: Path) -> None:
    """On newspapers that played no part in training, or in choosing how to train."""
    model, by_section = (
        TopicModel(),
        {name: topic for topic, names in SECTIONS.items() for name in names.split()},
    )
    for language in ("es", "it", "fr"):
        right, asked = Counter(), Counter()
        for file in folder.glob(f"feeds/{language}-*"):
            for article in read_feed(file.read_bytes(), BASE).articles:
                if topic := by_section.get(urlsplit(article.link).path.split("/")[1].lower()):
                    asked[topic] += 1
                    right[topic] += classified(article.title, article.text, model)["iptc"] == topic
        each = ", ".join(f"{topic} {right[topic]}/{count}" for topic, count in asked.most_common())
        print(f"Topics in {language}: {right.total()} of {asked.total()} ({each})")


def _words(text: str) -> set[str]:
    return set(re.findall(r"\w+", text.casefold()))


if __name__ == "__main__":
    with TemporaryDirectory() as name, tarfile.open(Path(sys.argv[1], "news/feeds.tar.xz")) as archive:
        archive.extractall(name, filter="data")
        for measure in (feeds, lists, pages, topics):
            measure(Path(name))
