"""The helplines that come with POESIA, by country."""

from functools import cache
from importlib import resources
from pathlib import Path

import msgspec


class Helpline(msgspec.Struct, frozen=True):
    name: str
    number: str = ""
    site: str = ""


class Country(msgspec.Struct, frozen=True):
    name: str
    language: str
    emergency: str
    helplines: tuple[Helpline, ...]


COUNTRIES = msgspec.toml.decode(Path(__file__).with_suffix(".toml").read_bytes(), type=dict[str, Country])
ELSEWHERE = Country("", "", "", (Helpline("Find a Helpline", site="findahelpline.com"),))


@cache
def country_of_zone(zone: str) -> str:
    """Its ISO code, or nothing for a zone such as UTC."""
    table = resources.files("tzdata.zoneinfo").joinpath("zone.tab").read_text("utf-8")
    rows = (line.split("\t") for line in table.splitlines() if not line.startswith("#"))
    return next((row[0] for row in rows if row[2] == zone), "")
