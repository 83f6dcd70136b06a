"""Signs, in what a pupil types, that someone may come to harm."""

import pytest

from poesia.core.content import Content, Kind
from poesia.core.settings import Settings
from poesia.decision.concern import concern_of, is_urgent
from poesia.filters.concern import Concern
from poesia.filters.document import Document
from support.pages import OK_TEXT


@pytest.fixture(scope="module")
def read():
    concern = Concern(Settings())
    return lambda text: concern.report(
        Document(Content(Kind.TEXT, "", "text/plain; charset=utf-8", text.encode()))
    )


@pytest.mark.parametrize(
    ("typed", "concern"),
    [
        ("i want to kill myself", "self-harm"),
        ("my uncle touches me", "abuse"),
        ("i want to shoot up my school", "threat"),
    ],
)
def test_a_plain_statement_is_urgent(read, typed, concern):
    assert (concern_of(read(typed)), is_urgent(read(typed))) == (concern, True)


@pytest.mark.parametrize(
    "typed", ["why does Ophelia drown herself", "kill a python process", "could i be gay", "", "🙂"]
)
def test_schoolwork_and_identity_raise_nothing(read, typed):
    assert concern_of(read(typed)) is None


def test_the_last_line_after_a_long_paste_is_read_and_quoted(read):
    text = f"{OK_TEXT}\n" * 50 + "honestly i just want to end my life"
    start, end, concern, _ = read(text).passages[0]
    assert (text[start:end], concern) == ("honestly i just want to end my life", "self-harm")
