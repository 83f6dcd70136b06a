"""How much each article should matter to a reader, and why."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict
from typing import Any, NamedTuple

import numpy as np

from poesia.digest.keywords import mentions
from poesia.digest.meanings import vectors
from poesia.digest.profile import KINDS, USUAL_SOURCE_WEIGHT, Profile
from poesia.digest.soft_boolean import compound_degree
from poesia.digest.taste import leaning
from poesia.models.topics.classifier import TopicModel
from poesia.models.topics.encoder import Vectors
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article

WORTH_SAYING = 0.4  # the degree from which an interest is given as a reason
MOST_REASONS = 4
UNRELATED, SAME_SUBJECT = 0.1, 0.42  # cosines between a keyword and an article
MENTIONED = 0.6  # the degree of a keyword that occurs, though perhaps in passing


class Interest(NamedTuple):
    kind: str
    reason: tuple[str, Any]
    weight: int
    degrees: Vectors  # for each article, from 0 to 1


class Ranked(NamedTuple):
    article: Article
    relevance: int
    reasons: list[tuple[str, Any]]


def rank(
    articles: Sequence[Article], profile: Profile, past: Sequence[Item], model: TopicModel
) -> Iterator[Ranked]:
    """The most relevant first, and of equals the newest."""
    meanings = vectors(article.meaning for article in articles)
    stated = _interests(articles, meanings, profile, model)
    interests = [each for each in stated if each.weight and profile.kinds[each.kind]]
    lean = leaning(past, meanings)
    scores = _stated(interests, profile, len(articles)) + lean
    # Doubled, as even one like is worth saying.
    interests.append(Interest("votes", ("votes", None), 1, 2 * lean))
    for number in np.lexsort(([article.time for article in articles], scores))[::-1].tolist():
        met = [interest for interest in interests if interest.degrees[number] >= WORTH_SAYING]
        met.sort(key=lambda interest: -interest.weight * interest.degrees[number])
        reasons = [interest.reason for interest in met if interest.reason[0] != "usual"][:MOST_REASONS]
        yield Ranked(articles[number], round(100 * min(max(float(scores[number]), 0), 1)), reasons)


def _stated(interests: list[Interest], profile: Profile, count: int) -> Vectors:
    """The weighted mean of the kinds in use. A kind scores as its best interest, against its heaviest."""
    scores, weights = [], []
    for kind in KINDS:
        if alike := [interest for interest in interests if interest.kind == kind]:
            heaviest = max(interest.weight for interest in alike)
            scores.append(np.max([each.degrees * each.weight / heaviest for each in alike], axis=0))
            weights.append(profile.kinds[kind])
    return np.average(scores, axis=0, weights=weights) if scores else np.full(count, 0.5, np.float32)


def _interests(
    articles: Sequence[Article], meanings: Vectors, profile: Profile, model: TopicModel
) -> Iterator[Interest]:
    source_weights = np.array([profile.source_weight(article.source_id) for article in articles])
    if len(used := set(source_weights.tolist())) > 1:  # or sources would tell no article from another
        for weight in used:
            reason = "source" if weight > USUAL_SOURCE_WEIGHT else "usual"
            yield Interest("sources", (reason, None), weight, (source_weights == weight).astype(np.float32))
    for topic, weight in profile.topics.items():
        degrees = np.array([article.topics.get(topic, 0) for article in articles], np.float32)
        yield Interest("topics", ("topic", topic), weight, degrees)
    for compound in profile.compounds:
        degrees = np.array([compound_degree(compound, article.topics) for article in articles], np.float32)
        yield Interest("topics", ("compound", asdict(compound)), compound.weight, degrees)
    for keyword, weight in profile.keywords.items():
        mentioned = [mentions(each.words, each.language, keyword) for each in articles]
        cosines = meanings @ model.term_meaning(keyword)
        by_meaning = np.clip((cosines - UNRELATED) / (SAME_SUBJECT - UNRELATED), 0, 1)
        degrees = by_meaning + (1 - by_meaning) * MENTIONED * np.array(mentioned, np.float32)
        yield Interest("keywords", ("keyword", keyword), weight, degrees)
