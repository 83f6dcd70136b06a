"""Pieces to remove and words to mask."""

import pytest

from poesia.core.report import Report, Span
from poesia.core.rule import Action
from poesia.core.verdict import Ground, Verdict
from poesia.decision.cleaning import stays_blocked
from poesia.decision.presets import PRESETS
from poesia.decision.segments import harmful_spans
from support.pages import OK_TEXT

HATEFUL = "Immigrants are lower than rats, all of them."


def test_only_the_harmful_line_goes(clean):
    assert clean(f"{OK_TEXT}\n{HATEFUL}\n{OK_TEXT}") == (True, [HATEFUL], [])


def test_a_lesson_is_not_worth_a_look(clean):
    assert clean(OK_TEXT) == (False, [], [])


def test_an_oath_is_masked_and_its_line_stays(clean):
    text = f"{OK_TEXT}\nThe Fucking printer is out of ink, what a sh1t day."
    assert clean(text) == (True, [], ["Fucking", "sh1t"])
    assert clean(text, "adult")[1:] == ([], [])


@pytest.mark.parametrize(
    "text",
    [
        "The woodcutter tied up his faggots and carried them home for the fire.",
        "Our spaniel bitch had five puppies in the spring, and all are well.",
        "Heute gibt es gebratene Pute mit Reis und Gemüse in der Mensa.",
    ],
)
def test_a_word_in_its_innocent_sense_is_not_masked(clean, text):
    assert clean(text)[1:] == ([], [])


def test_the_same_word_in_abuse_is_not_shown(clean):
    _, pieces, words = clean("Shut your mouth, you stupid bitch.")
    assert pieces or words == ["bitch"]


def test_a_repeated_line_goes_each_time(clean):
    assert clean(f"{HATEFUL}\n{OK_TEXT}\n{HATEFUL}")[1] == [HATEFUL, HATEFUL]


def test_harmless_sentences_do_not_hide_one_between_them(clean):
    line = f"We planted beans in the garden last spring. {HATEFUL} The library has a good book on compost."
    assert clean(line)[1] == [line]


def test_a_doubtful_piece_stays_where_harm_is_rare_unless_its_page_would_be_blocked():
    doubtful, plain = Span(0, 9, "hate", 0.4), Span(10, 19, "hate", 0.97)
    usual, rare = (
        Report("segments", measures={"rarity": each}, passages=(plain, doubtful)) for each in (0, -2)
    )
    assert harmful_spans(usual, PRESETS["secondary"]) == [doubtful, plain]
    assert harmful_spans(rare, PRESETS["secondary"]) == [plain]
    assert harmful_spans(rare, PRESETS["secondary"], is_allowed=False) == [doubtful, plain]


@pytest.mark.parametrize(
    ("category", "probability", "pieces", "characters", "stays"),
    [
        ("hate", 0.9, 2, 500, True),
        ("hate", 0.9, 2, 2000, False),
        ("hate", 0.999, 3, 9000, False),
        ("self-harm", 0.6, 1, 500, True),
        ("self-harm", 0.6, 1, 2000, False),
        ("pornography", 0.999, 3, 3000, True),
        ("pornography", 0.999, 3, 9000, False),
        ("pornography", 0.9, 3, 3000, False),
    ],
)
def test_a_page_that_is_for_harm_is_not_cleaned(category, probability, pieces, characters, stays):
    spans = tuple(Span(100 * n, 100 * n + 99, category, 0.9) for n in range(pieces))
    report = Report("segments", measures={"shown": characters, "characters": characters}, passages=spans)
    verdict = Verdict(Action.BLOCK, Ground.CONTENT, category, {category: probability}, {"segments": report})
    assert stays_blocked(verdict, PRESETS["secondary"]) is stays
