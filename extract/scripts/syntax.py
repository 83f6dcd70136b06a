"""A script's statements, as far as esprima can make them out. It knows JavaScript as of 2017."""

import re
import sys
from collections.abc import Iterator
from itertools import groupby
from typing import Any
from unittest import mock

# On import, esprima would table every character in Unicode: 0.4 s and 100 MB, for what `str` already knows.
with mock.patch.object(sys, "maxunicode", 0):
    import esprima
    from esprima import character
    from esprima.scanner import Scanner
    from esprima.tokenizer import Tokenizer

type Node = Any  # esprima's nodes answer None for any attribute that they lack

NAME_MARKS = ("$", "\\", "\u309b", "\u309c")  # JavaScript allows these in names, and Python does not


def _starts_name(each: str) -> bool:
    return each.isalpha() or each.isidentifier() or each in NAME_MARKS


def _continues_name(each: str) -> bool:
    return _starts_name(each) or f"a{each or ' '}".isidentifier() or each in ("\u200c", "\u200d")


character.Character.isIdentifierStart, character.Character.isIdentifierPart = _starts_name, _continues_name
# It would compile each regular expression only to check it, which is slow and prints warnings.
Scanner.testRegExp = lambda *_: None

MAX_FALSE_STARTS = 10
# Modern spellings, and older ones that mean the same to us.
OLDER = {"?.[": "[", "?.(": "(", "?.": ".", "??=": "=", "||=": "=", "&&=": "=", "??": "||"}
MODERN = re.compile(r"\?\.[\[(]|\?\.(?!\d)|\?\?=?|\|\|=|&&=")
ENDS = {";", "{", "}"}
OPENERS = {"else", "do", "export", "default"}
WORTH_PARSING = re.compile(r"[=(]")


def statements_in(code: str) -> list[Node]:
    """Where the whole will not parse, its tokens are cut into statements and each is tried alone."""
    if (whole := _parse(code)) is not None:
        return whole
    statements: list[Node] = []
    for tokens in _runs(code):
        parsed = _parse_tokens(code, tokens)
        if parsed is None and tokens[0].loc.start.line != tokens[-1].loc.start.line:
            lines = groupby(tokens, lambda token: token.loc.start.line)  # written without semicolons
            parsed = [node for _, line in lines for node in _parse_tokens(code, list(line)) or ()]
        statements += parsed or ()
    return statements


def _parse(code: str) -> list[Node] | None:
    try:
        return list(esprima.parseScript(code, tolerant=True).body)
    except Exception:  # besides its own error it raises TypeError, RecursionError and others on odd input
        return None


def _parse_tokens(code: str, tokens: list[Node]) -> list[Node] | None:
    pieces = []
    at = tokens[0].range[0]
    for token in tokens:
        start, end = token.range
        if token.type in ("String", "Template"):
            pieces += [_in_older_syntax(code[at:start]), token.value]
            at = end
    text = "".join([*pieces, _in_older_syntax(code[at : tokens[-1].range[1]])])
    return _parse(text) if WORTH_PARSING.search(text) else []


def _in_older_syntax(code: str) -> str:
    return MODERN.sub(lambda found: OLDER[found[0]], code)


def _runs(code: str) -> Iterator[list[Node]]:
    """The tokens between one semicolon or brace and the next."""
    run: list[Node] = []
    for token in _tokens(code):
        if token.value in ENDS:
            if run:
                yield run
            run = []
        elif run or token.value not in OPENERS:
            run.append(token)
    if run:
        yield run


class _CountingScanner(Scanner):  # type: ignore[misc]
    """Each slash that turns out to open no regular expression costs a pass over the rest of its line."""

    false_starts = 0

    def restoreState(self, state: object) -> None:
        self.false_starts += 1
        super().restoreState(state)


def _tokens(code: str) -> Iterator[Node]:
    tokenizer = Tokenizer(code, {"range": True, "loc": True})
    scanner = tokenizer.scanner = _CountingScanner(code, tokenizer.errorHandler)
    while not scanner.eof() and scanner.false_starts < MAX_FALSE_STARTS:
        before = scanner.index
        try:
            token = tokenizer.getNextToken()
        except Exception:  # `#private`, `1n` and `1_000` are illegal to it: step over them
            scanner.index = max(scanner.index, before + 1)
        else:
            if token:
                yield token
