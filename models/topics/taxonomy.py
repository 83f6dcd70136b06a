"""The first two levels of IPTC's Media Topics."""

import csv
from collections.abc import Mapping
from dataclasses import dataclass
from pathlib import Path

CRIME, WAR = "02000000", "16000000"
FAIR_CHANCE = 0.05  # from which a story counts as being on a topic that its reader never wants


@dataclass(frozen=True)
class Topic:
    parent: str  # empty at the top level
    names: Mapping[str, str]  # by language


def _read(file: Path) -> dict[str, Topic]:
    rows = csv.DictReader(file.read_text("utf-8").splitlines(), delimiter="\t")
    return {row.pop("id"): Topic(row.pop("parent"), row) for row in rows}


TOPICS = _read(Path(__file__).with_name("iptc.tsv"))
TOP_LEVEL = [topic for topic, about in TOPICS.items() if not about.parent]
SECOND_LEVEL = [topic for topic, about in TOPICS.items() if about.parent]


def children(parent: str) -> list[str]:
    return [topic for topic in SECOND_LEVEL if TOPICS[topic].parent == parent]
