"""Profiles, relevance and summaries."""

from datetime import date

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.digest.keywords import mentions
from poesia.digest.meanings import understood, vectors
from poesia.digest.profile import Compound, Profile
from poesia.digest.relevance import rank
from poesia.digest.sentences import sentences
from poesia.digest.soft_boolean import compound_degree, soft_and, soft_or
from poesia.digest.summary import summarise
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article
from support.newsroom import HEALTH, SCIENCE, SPORT, STORIES

COUNCIL = """The town council met on Monday to agree next year's budget.
The mayor said that the accounts were in good order. Councillors then argued about parking charges.
Money was also set aside to vaccinate children against measles. The meeting closed late in the evening."""


@pytest.fixture(scope="module")
def articles(model):
    return {
        name: understood(Article(name, name, title, text=text, source_id=number), model)
        for number, (name, (title, text)) in enumerate(STORIES.items())
    }


@pytest.fixture
def ranking(articles, model):
    def ranked(past=(), **wishes):
        return {
            each.article.url: each for each in rank(list(articles.values()), Profile(**wishes), past, model)
        }

    return ranked


def test_compound_topics_are_p_norms():
    both, either = Compound([HEALTH, SCIENCE], True, [SPORT]), Compound([HEALTH, SCIENCE], False, [SPORT])
    assert compound_degree(both, {HEALTH: 0.6, SCIENCE: 0.3}) == pytest.approx(1 - (0.5**5 / 3) ** 0.2)
    assert compound_degree(both, {HEALTH: 1}) == pytest.approx(1 - (1 / 3) ** 0.2)
    assert compound_degree(both, {SPORT: 1}) == 0
    assert compound_degree(either, {HEALTH: 1}) > 0.85


@given(st.lists(st.floats(0, 1), min_size=1))
def test_soft_and_never_exceeds_soft_or(degrees):
    assert min(degrees) - 1e-9 <= soft_and(degrees) <= soft_or(degrees) + 1e-9 <= max(degrees) + 2e-9


def test_topics_count_by_their_weight_and_are_given_as_the_reason(ranking):
    ranked = ranking(topics={SPORT: 1, HEALTH: 3})
    first, *next_two = list(ranked)[:3]
    assert (first, set(next_two)) == ("flu", {"final", "tennis"})
    assert ranked["flu"].reasons == [("topic", HEALTH)] and ranked["rates"].reasons == []
    assert ranked["flu"].relevance > 80 > 10 > ranked["rates"].relevance


@pytest.mark.parametrize(
    ("keyword", "story"),
    [("vacunas", "flu"), ("interest rates", "rates"), ("calcio", "final"), ("comète", "comet")],
)
def test_a_keyword_finds_a_story_in_another_language(ranking, keyword, story):
    best = next(iter(ranking(keywords={keyword: 3}).values()))
    assert (best.article.url, best.reasons) == (story, [("keyword", keyword)])


def test_a_keyword_matches_whole_words_in_any_form():
    assert mentions("Las ELECCIONES generales", "es", "elección")
    assert not mentions("A party started", "en", "art") and not mentions("", "en", "?")


@pytest.mark.parametrize(("kind", "story"), [("topics", "flu"), ("keywords", "tennis"), ("sources", "comet")])
def test_the_heaviest_kind_decides(ranking, kind, story):
    kinds = {"topics": 0, "keywords": 0, "sources": 0, kind: 3}
    assert (
        next(iter(ranking(topics={HEALTH: 3}, keywords={"tennis": 3}, sources={"1": 3}, kinds=kinds)))
        == story
    )


def test_votes_move_like_stories_up_or_down(ranking, articles):
    def after(vote):
        return ranking([Item("", "", "", "", "", "", 0, [], articles["comet"].meaning, vote)])

    assert after(1)["mars"].relevance > after(0)["mars"].relevance > after(-1)["mars"].relevance
    assert list(after(1))[:2] == list(after(-1))[::-1][:2] == ["comet", "mars"]


def test_a_summary_leans_to_its_reader(model):
    def summary(**wishes):
        article = understood(Article("", "", "Council agrees its budget", text=COUNCIL), model)
        return summarise(article, Profile(**wishes), model, vectors([]))

    assert summary().startswith("The town council") and "measles" not in summary()
    assert "[…] Money was also set aside" in summary(keywords={"vacunas": 3})
    assert "parking" in summary(keywords={"parcheggi": 3})


def test_sentences_do_not_end_at_titles_or_initials():
    first, second = (
        "Dr. A. Nonymous said: “The river is rising fast.”",
        "Il est parti avant 3 h. du matin, dit-on.",
    )
    assert sentences(f"{first} {second}\nShare") == [first, second]


@pytest.mark.parametrize(
    ("text", "whole"),
    [
        ("The river rose overnight. Officials said that the […]", ["The river rose overnight."]),
        ("The river rose overnight. Officials said that...", ["The river rose overnight."]),
        ("It rose on paper.test.Officials left.", ["It rose on paper.test.", "Officials left."]),
        ("…and so it ended.\nRead more\nPhoto: a reporter", []),
        ("The U.S. Senate heard Gen. Smith today.", None),
        ("L'on. Bianchi e il prof. Rossi parlano.", None),
        ("M. Dupont dit : « Oui. Nous partons demain. »", None),
        ("¿Qué pasó en EE. UU. Hoy se sabrá?", None),
        ("“We are leaving today. It is too late", []),
    ],
)
def test_only_whole_sentences_are_printed(text, whole):
    assert sentences(text) == ([text] if whole is None else whole)


@given(st.text('Ab .!?…“”«»"()\n'))
def test_a_sentence_is_the_articles_own_and_has_an_end(text):
    assert all(each in text and each.rstrip(' »”")')[-1] in ".!?" for each in sentences(text))


@pytest.mark.parametrize(
    ("wishes", "is_due"),
    [
        ({}, True),
        ({"days": [1]}, False),
        ({"pause_from": "2027-01-01", "pause_until": "2027-01-04"}, False),
        ({"pause_from": "2027-01-04"}, False),
        ({"pause_from": "2027-01-05"}, True),
        ({"pause_until": "2027-01-03"}, True),
    ],
)
def test_delivery_days_and_the_holiday_pause(wishes, is_due):
    assert Profile(**wishes).is_due(date(2027, 1, 4)) is is_due  # a Monday
