"""The texts that the topic model learns from, and is measured on."""

import csv
import gzip
import json
import random
import tomllib
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

# Each corpus, and the source that it counts as: a source is balanced, and left out, as a whole.
SOURCES = {
    "sib200": "SIB-200",
    "sib200_extra_en": "SIB-200 extra",
    "nyt_rss_2022": "New York Times",
    "bbc_2005": "BBC",
    "ag_news_test": "AG News",
    "es_press_2016": "Spanish papers",
    "it_headlines_2020": "Italian papers",
    "it_press_2025": "Italian papers",
    "it_agencies_2026": "Italian papers",
}
SEEDS = "seeds"
THINNED = {"ag_news_test": 3, "bbc_2005": 2}  # one row in so many: more of their few topics adds nothing
# Unlabelled, to keep French and Italian words in the vocabulary.
PROSE = "core_fr_es_web hplt2_web paracrawl_sentences ticino_gov_it vikidia_fr wikipedia_squad_it".split()
# A match that an epidemic puts off is still sport.
KICKERS = [
    dict(zip(("en", "es", "it", "fr"), names, strict=True))
    for names in (
        ("Coronavirus",) * 4,
        ("Covid-19", "Covid-19", "Covid", "Covid-19"),
        ("Virus outbreak", "Pandemia", "Emergenza virus", "Épidémie"),
    )
]


@dataclass(frozen=True)
class Example:
    title: str
    text: str
    topic: str
    source: str
    language: str
    section: str = ""  # the newspaper's own name for it
    subtopic: str = ""
    is_test: bool = False
    paper: str = ""  # where the source is several


def news(data: Path) -> Iterator[Example]:
    for corpus, source in SOURCES.items():
        labelled = [row for row in _rows(data / "news/topics" / f"{corpus}.jsonl.gz") if row["iptc"]]
        for row in labelled[:: THINNED.get(corpus, 1)]:
            is_test = row.get("split") == "test"
            paper = row.get("paper", "")
            yield Example(
                row["title"], row["text"], row["iptc"], source, row["lang"], row["topic"], "", is_test, paper
            )


def definitions(data: Path) -> Iterator[Example]:
    """IPTC's name and definition of every topic, at every level, under its two highest ancestors."""
    lines = (data / "news/iptc_media_topics.tsv").read_text("utf-8").splitlines()
    rows = {row["id"]: row for row in csv.DictReader(lines, delimiter="\t", quoting=csv.QUOTE_NONE)}
    for topic, row in rows.items():
        line = [topic]
        while parent := rows[line[0]]["parent"]:
            line.insert(0, parent)
        for language, column in {"en": "en", "es": "es", "it": "it_model", "fr": "fr"}.items():
            if row[column] and not row["retired"]:
                text, subtopic = row.get(f"def_{language}", ""), "".join(line[1:2])
                yield Example(row[column], text, line[0], "IPTC", language, subtopic=subtopic)


def seeds() -> Iterator[Example]:
    written = tomllib.loads(Path(__file__).with_name("seeds.toml").read_text("utf-8"))
    for topic, languages in written.items():
        for language, headlines in languages.items():
            yield from (Example(line, "", topic, SEEDS, language) for line in headlines.splitlines())


def with_kickers(examples: Sequence[Example]) -> Iterator[Example]:
    """The same headlines, under the name of a story that is running in every section of the paper."""
    chance = random.Random(0)
    for each in examples:
        kicker, joint = chance.choice(KICKERS), " : " if each.language == "fr" else ", "
        yield replace(each, title=f"{kicker[each.language]}{joint}{each.title}", source="seeds with kickers")


def prose(data: Path) -> Iterator[str]:
    for corpus in PROSE:
        yield from (row["text"][:3000] for row in _rows(data / "text" / f"{corpus}.jsonl.gz"))


def _rows(file: Path) -> list[dict[str, Any]]:
    with gzip.open(file, "rt", encoding="utf-8") as lines:
        return [json.loads(line) for line in lines]
