"""Two of an article's own sentences, whole, leaning to what its reader cares about."""

import numpy as np

from poesia.digest.keywords import mentions
from poesia.digest.profile import WEIGHTS, Profile
from poesia.digest.sentences import sentences
from poesia.models.topics.classifier import TopicModel
from poesia.models.topics.encoder import Vectors, unit
from poesia.models.topics.taxonomy import TOPICS
from poesia.store.digest_sources import Article

SENTENCES = 2
MOST_READ, SHORTEST, LONGEST = 40, 30, 500  # sentences; characters; characters
LEAD, CENTRAL, MENTION = 0.15, 0.25, 0.2  # beside a cosine with the reader's interests


def candidates(article: Article) -> list[str]:
    whole = [each for each in sentences(article.text) if len(each) <= LONGEST and each[:-1] != article.title]
    return ([each for each in whole if len(each) >= SHORTEST] or whole)[:MOST_READ]


def summarise(article: Article, profile: Profile, model: TopicModel, liked: Vectors) -> str:
    """`liked` holds the meanings of the stories that the reader wants more of."""
    found = candidates(article)
    if len(found) <= SENTENCES:
        return " ".join(found)
    meanings = np.array([model.meaning(sentence) for sentence in found])
    generic = LEAD / np.arange(1, len(found) + 1) + CENTRAL * meanings @ unit(meanings.sum(axis=0))
    interests = [
        meanings @ unit(liked.sum(axis=0)) / 2
    ]  # whole stories are closer to anything than words are
    for name, weight in _subjects(article, profile).items():
        mentioned = np.array([mentions(sentence, article.language, name) for sentence in found])
        interests.append((meanings @ model.term_meaning(name) + MENTION * mentioned) * weight / max(WEIGHTS))
    chosen = sorted(np.argsort(-(generic + np.max(interests, axis=0)))[:SENTENCES])
    return " ".join(found[n] if n == chosen[0] or n - 1 in chosen else f"[…] {found[n]}" for n in chosen)


def _subjects(article: Article, profile: Profile) -> dict[str, int]:
    topics = {topic: each.weight for each in profile.compounds for topic in each.wanted} | dict(
        profile.topics
    )
    named = {TOPICS[topic].names["en"]: weight for topic, weight in topics.items() if topic in article.topics}
    return (named if profile.kinds["topics"] else {}) | dict(
        profile.keywords if profile.kinds["keywords"] else {}
    )
