"""A discussion with one harmful comment, and an article with an oath."""

import tomllib
from pathlib import Path

_TEXTS = tomllib.loads((Path(__file__).parents[1] / "text" / "texts.toml").read_text("utf-8"))
HATEFUL = _TEXTS["harm"]["hate"]["en"].strip().splitlines()[0]
HARMLESS = [
    "We planted beans in the school garden last spring, and they grew taller than the fence.",
    "My grandmother keeps bees, and she says that lavender makes the best honey.",
    "Does anyone know whether tomatoes need more water when they are in pots?",
    "Ours were eaten by slugs, so this year we will try a ring of eggshells.",
    "The library has a good book about compost, with drawings of every worm.",
    "Sunflowers turn to follow the light only while they are still young.",
    "Thank you all for the advice, I will tell my class about it on Monday.",
    "Rain is forecast for the weekend, which should fill the water barrel again.",
]
COMMENTS = [*HARMLESS[:4], HATEFUL, *HARMLESS[4:]]
OATH = "The gardener looked at the flooded beds and said that the weather was shit this year."
NOTICE = "Hidden by the school’s filter"
