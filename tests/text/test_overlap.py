"""A test proves nothing about text that the models were trained on."""

import ast
import json
import random
import re
import tomllib
from pathlib import Path

import pytest

from poesia.training.text import sentences, written

ROOT = Path(__file__).parents[2]
LONG_RUN = 8  # words
SHORTEST_SEARCH = 2  # words; one alone cannot be kept out of training


def words(text):
    return tuple(re.findall(r"\w+", text.lower()))


def runs(text):
    found = words(text)
    return {found[at : at + LONG_RUN] for at in range(len(found) - LONG_RUN + 1)}


def strings_in(value):
    if isinstance(value, dict | list):
        for each in value.values() if isinstance(value, dict) else value:
            yield from strings_in(each)
    elif isinstance(value, str):
        yield value


def texts_of_the_tests():
    for file in (ROOT / "tests").rglob("*.py"):
        yield from (n.value for n in ast.walk(ast.parse(file.read_text())) if isinstance(n, ast.Constant))
    for file in (ROOT / "tests").rglob("*.toml"):
        yield from strings_in(tomllib.loads(file.read_text()))
    for file in (ROOT / "benchmarks").glob("written_*.jsonl"):
        yield from (json.loads(line)["text"] for line in file.read_text().splitlines())


@pytest.fixture(scope="module")
def taught():
    """Each line, with many of its choices made."""
    chance, lines = random.Random(0), set()
    for file in [*sentences.SENTENCES.glob("*.tsv"), *written.PHRASES.glob("*.txt")]:
        for line in file.read_text().splitlines():
            for phrase in line.split("\t")[-1].split(" | "):
                lines |= {
                    sentences.chosen(phrase, chance) for _ in range(1 + min(8 * phrase.count("|"), 150))
                }
    return lines


def test_no_test_shares_a_long_run_of_words_with_the_training_text(taught):
    known = set().union(*map(runs, taught))
    shared = [text for text in texts_of_the_tests() if isinstance(text, str) for text in runs(text) & known]
    assert sorted(map(" ".join, shared)) == []


def test_no_search_of_the_tests_is_a_line_of_the_training_text(taught):
    searches = tomllib.loads(Path(__file__).with_name("texts.toml").read_text())["searches"]
    known = {line for line in map(words, taught) if len(line) >= SHORTEST_SEARCH}
    assert [search for search in strings_in(searches) if words(search) in known] == []
