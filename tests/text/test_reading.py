"""Passages and disguises."""

import pytest
from hypothesis import example, given
from hypothesis import strategies as st

from poesia.core.settings import SHIPPED_MODELS
from poesia.filters.text.disguises import Unmasker
from poesia.filters.text.passages import LONGEST, passages
from poesia.filters.text.reading import text_models
from poesia.filters.text.repeats import echoes
from poesia.filters.text.words import WordReader
from poesia.models.text.files import WORDS_FILE, text_folder
from poesia.models.text.heavy import Encoding
from poesia.models.text.lexicon import Lexicon
from poesia.training.text.light import Features

FOLDER = text_folder(SHIPPED_MODELS)
LEXICON = Lexicon(FOLDER / WORDS_FILE)
plain_text = Unmasker(LEXICON).plain_text
MODELS = text_models(SHIPPED_MODELS)
DISGUISED = [
    "p0rn",
    "p o r n",
    "p.o.r.n",
    "pоrn",
    "po\u200brn",
    "po\u00adrn",
    "ｐｏｒｎ",
    "𝐩𝐨𝐫𝐧",
    "pooorn",
    "p*rn",
    "pörn",
]


@pytest.mark.parametrize("written", DISGUISED)
def test_a_disguise_changes_nothing(judge, written):
    assert plain_text(written) == "porn"
    assert judge(f"Free {written} videos").category == "pornography"


def test_a_dotted_capital_hides_no_spaced_word():
    assert WordReader(LEXICON).words("S H İ T") == WordReader(LEXICON).words("shit")


@pytest.mark.parametrize("text", ["mp3", "scunthorpe", "râpe", "привет", "1945", "717s", "año"])
def test_honest_words_are_left_alone(text):
    assert plain_text(text) == text


@given(st.text(st.sampled_from("ab .\n!é"), max_size=800))
def test_passages_are_short_and_leave_nothing_out(text):
    assert "".join("".join(passages(text)).split()) == "".join(text.split())
    assert all(len(passage) <= LONGEST + 1 for passage in passages(text))


@given(st.lists(st.text(st.sampled_from("Porn kiléß0*.中"), max_size=60), max_size=5))
def test_a_passage_reads_the_same_whatever_was_read_before(texts):
    together = MODELS.read_lightly(texts, "en")
    for text, logits, listed in zip(texts, together.logits, together.listed, strict=True):
        alone = MODELS.read_lightly([text], "en")
        assert logits == pytest.approx(alone.logits[0], abs=1e-4)
        assert listed.tolist() == alone.listed[0].tolist()
        trained_on = Features.of([WordReader(LEXICON).words(text)], "en")
        assert logits == pytest.approx(trained_on.logits(MODELS.light)[0], abs=1e-4)


@given(st.text(st.sampled_from("a .\u037a\u0301\u00a8\u2a74\ufdfa\u200b\0*_İ"), max_size=30))
@example("The sign \u037a \u037a \u037a \u037a is Greek.")
def test_no_odd_sign_stops_the_reading(text):
    assert all(word.split() == [word] for word in MODELS.reader.words(text))
    assert len(MODELS.read_lightly([text], "en").logits) == 1


def test_a_fault_in_one_page_does_not_spoil_the_next(monkeypatch):
    monkeypatch.setattr(MODELS.reader, "read", lambda written: ("two words",))
    MODELS._vocabularies.clear()
    with pytest.raises((IndexError, ValueError)):
        MODELS.read_lightly(["anything"], "en")
    monkeypatch.undo()
    assert len(MODELS.read_lightly(["A walk by the river"], "en").logits) == 1


def test_half_a_character_does_not_stop_the_encoder():
    assert MODELS.read_closely("a \udc80 b").tolist() == MODELS.read_closely("a ? b").tolist()


def test_words_are_forgotten_past_a_limit_and_read_the_same_afterwards(monkeypatch):
    passages = ["Bloody hell, what a game", "a" * 200]
    before = MODELS.read_lightly(passages, "fr").logits
    monkeypatch.setattr("poesia.filters.text.reading.REMEMBERED_WORDS", 0)
    MODELS.read_lightly(["other words"], "it")
    assert list(MODELS._vocabularies) == ["it"]
    assert MODELS.read_lightly(passages, "fr").logits == pytest.approx(before, abs=1e-4)


def test_words_for_young_people_never_count_towards_safe(judge):
    tokens = Encoding(FOLDER, LEXICON).tokens
    assert tokens("student erotica") == tokens(" erotica")
    light = [judge(text).reports["light-text"].scores for text in ("student timetable", "timetable")]
    assert light[0] == light[1]


HEADLINE = "Minister resigns after a week of questions"


@pytest.mark.parametrize(
    ("later", "is_echo"),
    [
        (f"{HEADLINE} | The Daily", True),
        (f"Most read\n{HEADLINE}", True),
        (HEADLINE, False),  # copies are counted elsewhere
        (f"{HEADLINE}, and here the line goes on to say something of its own at greater length", False),
        ("Minister resigns after a month of questions", False),
    ],
)
def test_a_headline_with_little_added_is_an_echo(later, is_echo):
    assert echoes({4: HEADLINE, 9: later}) == ({9: HEADLINE} if is_echo else {})


def test_what_is_added_to_an_echoed_headline_is_still_read(judge):
    headline, addition = "They all deserve to die, said the killer", "then we had tea in the garden"
    text = f"{headline}\n{headline}, and {addition}\n"
    read = [text[start:end] for start, end, *_ in judge(text).reports["light-text"].passages]
    assert [sum(line in passage for passage in read) for line in (headline, addition)] == [1, 1]
