"""The decision, with the real subject filter and scores chosen by the test."""

import math
from dataclasses import replace

import pytest

from poesia.core.categories import CATEGORIES, HATE, PORNOGRAPHY
from poesia.core.content import Content, Kind
from poesia.core.learning import (
    LEARNING,
    MEANING_SIZE,
    SUBJECT,
    WORDING_SIZE,
    Correction,
    before_learning,
    likeness,
)
from poesia.core.policy import Policy
from poesia.core.report import Report, Status
from poesia.core.settings import Settings
from poesia.decision.decide import decide, decide_again, second_opinions
from poesia.decision.learning_fit import LEAST_REACH, learn
from poesia.decision.policy import on_an_allowed_site
from poesia.filters.document import Document
from poesia.filters.subject import SubjectFilter
from poesia.models.text.combiner import LIGHT, Combiner, Formula
from support.subjects import ADULT, FOOTBALL, HEALTH, texts

POLICY = Policy(dict.fromkeys(CATEGORIES, 9))  # blocks above 0.1
COMBINER = Combiner({name: Formula(0, {LIGHT: {name: 1}}) for name in CATEGORIES}, {})
FILTER = SubjectFilter(Settings())


def subject_report(text):
    content = Content(Kind.TEXT, media_type="text/plain; charset=utf-8", body=text.encode())
    return FILTER.report(Document(content))


def reports(text, probability, category=PORNOGRAPHY):
    logits = dict.fromkeys(CATEGORIES, -9.0) | {category: math.log(probability / (1 - probability))}
    return {
        LIGHT: Report(LIGHT, measures=logits | {"words": 500, "passages": 20}),
        SUBJECT: subject_report(text),
    }


def answers(words, count, probability, was_right=False, category=PORNOGRAPHY):
    verdicts = [
        decide(reports(text, probability, category), POLICY, COMBINER) for text in texts(words, count)
    ]
    return [
        Correction(each.reports[SUBJECT].measures, each.probabilities, each.category, was_right)
        for each in verdicts
    ]


def allowed(corrections, words, probability, category=PORNOGRAPHY, others=()):
    """Of 20 pages that no teacher has seen."""
    policy = replace(POLICY, learned=learn(corrections))
    pages = [reports(text, probability, category) for text in texts(words, 20, seed=1)]
    return sum(
        decide(page | {each.filter: each for each in others}, policy, COMBINER).allowed for page in pages
    )


def test_corrections_lift_unseen_pages_of_their_subject_alone():
    corrections = answers(HEALTH, 20, 0.4)
    assert allowed([], HEALTH, 0.3) == 0
    assert allowed(corrections, HEALTH, 0.3) == 20
    assert allowed(corrections, FOOTBALL, 0.3) == allowed(corrections, ADULT, 0.3) == 0


def test_a_page_that_looks_worse_than_those_cleared_stays_blocked():
    corrections = answers(HEALTH, 20, 0.3)
    assert allowed(corrections, HEALTH, 0.35) == allowed(corrections, HEALTH, 0.2, HATE) == 0


def test_each_subject_is_learned_apart():
    corrections = answers(HEALTH, 20, 0.4) + answers(FOOTBALL, 15, 0.45, category=HATE)
    assert [subject.answers for subject in learn(corrections)] == [20, 15]
    assert allowed(corrections, FOOTBALL, 0.35, HATE) == allowed(corrections, HEALTH, 0.3) == 20
    assert allowed(corrections, FOOTBALL, 0.3) == allowed(corrections, HEALTH, 0.35, HATE) == 0


@pytest.mark.parametrize("probability", [0.12, 0.45, 0.8, 0.999])
def test_four_careless_answers_open_nothing(probability):
    careless = answers(ADULT, 4, probability)
    for corrections in (careless, careless + answers(HEALTH, 50, 0.4)):
        assert allowed(corrections, ADULT, 0.11) == allowed(corrections, ADULT, probability) == 0


def test_four_careless_answers_do_not_stretch_a_true_subject():
    assert allowed(answers(HEALTH, 40, 0.2) + answers(HEALTH, 4, 0.49), HEALTH, 0.25) == 0


@pytest.mark.parametrize("category", [PORNOGRAPHY, HATE])
def test_no_number_of_answers_opens_likely_pornography_or_hate(category):
    assert learn(answers(ADULT, 60, 0.51, category=category)) == []
    assert allowed(answers(ADULT, 60, 0.49, category=category), ADULT, 0.51, category) == 0


def test_blocks_that_teachers_confirmed_hold_the_learning_back():
    wrong = answers(HEALTH, 10, 0.15) + answers(HEALTH, 10, 0.4)
    assert allowed(wrong, HEALTH, 0.35) == allowed(wrong + answers(ADULT, 9, 0.3, True), HEALTH, 0.35) == 20
    both = wrong + answers(HEALTH, 2, 0.3, was_right=True)
    assert (allowed(both, HEALTH, 0.14), allowed(both, HEALTH, 0.35)) == (20, 0)


@pytest.mark.parametrize(
    "evidence",
    [
        Report("self-label", scores={PORNOGRAPHY: 1}),
        Report("self-label", scores={PORNOGRAPHY: 0.5}),
        Report("lists", scores={PORNOGRAPHY: 1}),
        Report("lists", scores={HATE: 1}),
        Report("address", scores={PORNOGRAPHY: 0.9}),
        Report("heavy-image", scores={PORNOGRAPHY: 0.15}),
        Report("heavy-image", scores={PORNOGRAPHY: 0.35}),
        Report("script", Status.FAILED),
    ],
    ids=lambda report: f"{report.filter} {report.scores}",
)
def test_learning_lifts_no_other_evidence(evidence):
    assert allowed(answers(HEALTH, 50, 0.45), HEALTH, 0.2, others=[evidence]) == 0


def test_learning_has_no_say_on_an_allowed_site():
    assert not on_an_allowed_site(replace(POLICY, learned=learn(answers(HEALTH, 20, 0.4)))).learned


@pytest.mark.parametrize(
    ("probability", "is_asked"), [(0.001, False), (0.09, False), (0.3, True), (0.9, False)]
)
def test_the_subject_is_read_only_for_a_block_that_could_be_lifted(probability, is_asked):
    light = {LIGHT: reports("", probability)[LIGHT]}
    assert (SUBJECT in second_opinions(light, POLICY, COMBINER)) is is_asked


def test_a_block_keeps_its_reason_when_the_subject_cannot_be_read():
    failed = reports("", 0.3) | {SUBJECT: Report(SUBJECT, Status.FAILED)}
    assert decide(failed, POLICY, COMBINER).category == PORNOGRAPHY


def test_a_verdict_shows_what_learning_did_and_can_be_decided_without_it():
    [text], policy = texts(HEALTH, 1, seed=2), replace(POLICY, learned=learn(answers(HEALTH, 20, 0.4)))
    verdict = decide(reports(text, 0.3), policy, COMBINER)
    assert verdict.allowed and before_learning(verdict)[PORNOGRAPHY] == pytest.approx(0.3)
    assert decide_again(verdict, policy) == verdict
    assert decide_again(verdict, POLICY) == decide(reports(text, 0.3), POLICY, COMBINER)
    assert LEARNING not in decide_again(verdict, POLICY).reports


def test_vectors_stay_as_schools_have_stored_them():
    text = "Pubertà, PUBERTY and puberté: about growing bodies, hormones, periods, voices, sleep and feelings"
    vector = subject_report(text).measures
    assert list(vector)[:9] == "59 93 135 160 172 250 448 473 512".split()
    wording, meaning = list(vector.values())[:8], list(vector.values())[8:]
    assert wording == [0.171, -0.171, -0.171, 0.171, -0.171, -0.171, 0.359, -0.171]
    assert len(meaning) == MEANING_SIZE and set(meaning) == {-0.042, 0.042}  # one bit each
    stored = "-+-----+-++-+++--+-++---++--+--++-++-++--+++-++-"
    # Processors round differently, which can turn a number that is near zero.
    assert sum((sign == "+") != (value > 0) for sign, value in zip(stored, meaning, strict=False)) <= 6


def test_a_subject_carries_to_another_language():
    english, spanish, baking = (
        subject_report(text).measures
        for text in (
            "The goalkeeper saved a penalty, and the referee ended the football match at the stadium",
            "El portero paró un penalti, y el árbitro terminó el partido de fútbol en el estadio lleno",
            "La levadura hace crecer la masa del pan, que luego cocemos en un horno caliente con harina",
        )
    )
    assert likeness(english, baking) < LEAST_REACH < likeness(english, spanish)


def test_a_short_page_leaves_no_trace_of_its_word_order():
    assert subject_report(" ".join(HEALTH[:12])) == subject_report(" ".join(reversed(HEALTH[:12])))


def test_a_script_that_the_encoder_lacks_goes_by_its_wording_alone():
    vector = subject_report("ფეხბურთი მეკარე მსაჯი სტადიონი გუნდი თამაში ბურთი მწვრთნელი სეზონი").measures
    assert max(map(int, vector)) < WORDING_SIZE
    assert likeness(vector, vector) == pytest.approx(1, abs=0.01)


def test_a_search_leaves_no_vector():
    report = subject_report("is my period late")
    assert report.status is Status.ABSTAINED and not report.measures


def test_pages_that_share_only_a_word_of_their_titles_are_no_subject():
    unrelated = [
        "Volcanoes erupt when molten rock rises through cracks, throwing ash and lava over nearby villages",
        "Knights wore heavy armour and fought sieges around stone castles during the medieval wars",
        "Bake the sponge with butter, sugar and flour, then spread raspberry cream between both layers",
        "Fractions share a denominator before adding, and decimals convert into percentages by multiplying",
        "The striker scored a penalty after the referee stopped the match, and supporters cheered loudly",
        "Violins, cellos and trumpets follow the conductor while the orchestra rehearses a famous symphony",
    ]
    pages = (f"{text.split()[0]}, part {number}\n{text}" for number, text in enumerate(unrelated))
    vectors = (subject_report(page).measures for page in pages)
    assert learn([Correction(each, {PORNOGRAPHY: 0.3}, PORNOGRAPHY, False) for each in vectors]) == []
