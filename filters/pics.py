"""PICS-1.1 label lists (W3C, 1996), reduced to who rates what how highly.

A label that comes with a page applies to it whatever `for` says, and real pages carry expired
labels that are as true as ever, so options are checked for form and then dropped.
"""

import re
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from typing import NamedTuple

type Item = str | list[Item]

MAX_LENGTH = 16_384
MAX_NESTING = 8
TOKEN = re.compile(r'"[^"]*"|[()]|[^\s()"]+')
NUMBER = re.compile(r"[+-]?\d{1,9}(?:\.\d*)?")
VERSIONS = ("pics-1.1", "pics-1.0")
OPTIONS = {
    *("at", "by", "comment", "complete-label", "exp", "extension", "for", "full", "gen", "generic"),
    *("md5", "mic-md5", "on", "signature-rsa-md5", "until"),
}


class Label(NamedTuple):
    service: str  # the address that names the vocabulary
    ratings: dict[str, float]  # the highest, where a category has several values


class _Malformed(Exception):
    pass


def parse_pics(text: str) -> list[Label]:
    """The labels of every well-formed list in the text. A header may run several together."""
    labels = []
    for items in _bracketed(text[:MAX_LENGTH]):
        with suppress(_Malformed):
            labels += list(_label_list(deque(items)))
    return labels


def _bracketed(text: str) -> Iterator[list[Item]]:
    opened: list[list[Item]] = []
    for token in TOKEN.findall(text):
        if token == "(":
            if len(opened) == MAX_NESTING:
                return
            opened.append([])
        elif token == ")" and len(opened) == 1:
            yield opened.pop()
        elif opened:
            item = opened.pop() if token == ")" else token
            opened[-1].append(item)


def _label_list(items: deque[Item]) -> Iterator[Label]:
    if not _take_keyword(items, *VERSIONS):
        raise _Malformed
    while items:
        if _take_error(items):
            continue
        service = _take(items)
        if not isinstance(service, str) or not _is_quoted(service):
            raise _Malformed
        if _take_error(items):
            continue
        understood = _take_options(items)
        if not _take_keyword(items, "l", "labels"):
            raise _Malformed
        labels = [Label(service.strip('"'), ratings) for ratings in _labels(items)]
        yield from labels if understood else ()


def _labels(items: deque[Item]) -> Iterator[dict[str, float]]:
    """Up to the next service."""
    while items and not _is_quoted(items[0]):
        if isinstance(group := items[0], list):
            items.popleft()
            yield from _labels(deque(group))
        elif not _take_error(items):
            understood = _take_options(items)
            if not _take_keyword(items, "r", "ratings"):
                raise _Malformed
            ratings = _ratings(_take(items))
            if understood:
                yield ratings


def _ratings(items: Item) -> dict[str, float]:
    if isinstance(items, str) or len(items) % 2:
        raise _Malformed
    ratings: dict[str, float] = {}
    for name, values in zip(items[::2], items[1::2], strict=True):
        if not isinstance(name, str):
            raise _Malformed
        for value in values if isinstance(values, list) else [values]:
            for number in filter(None, str(value).split(":")):
                if not NUMBER.fullmatch(number):
                    raise _Malformed
                ratings[name] = max(float(number), ratings.get(name, float(number)))
    return ratings


def _take_options(items: deque[Item]) -> bool:
    """False if there is a mandatory extension: we know none, and an unknown one voids the label."""
    understood = True
    while _take_keyword(items, *OPTIONS):
        value = _take(items)
        if isinstance(value, list) and _take_keyword(deque(value), "mandatory"):
            understood = False
    return understood


def _take_error(items: deque[Item]) -> bool:
    if found := _take_keyword(items, "error"):
        _take(items)
    return found


def _take_keyword(items: deque[Item], *keywords: str) -> bool:
    if found := bool(items) and isinstance(items[0], str) and items[0].lower() in keywords:
        items.popleft()
    return found


def _take(items: deque[Item]) -> Item:
    if not items:
        raise _Malformed
    return items.popleft()


def _is_quoted(item: Item) -> bool:
    return isinstance(item, str) and item.startswith('"')
