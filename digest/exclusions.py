"""What a reader never wants. One doubtful story fewer costs little, so a fair chance is enough."""

from collections.abc import Mapping

from poesia.digest.keywords import mentions
from poesia.digest.profile import Profile
from poesia.models.topics.taxonomy import FAIR_CHANCE


def is_unwanted(profile: Profile, topics: Mapping[str, float], text: str, language: str) -> bool:
    return any(topics.get(topic, 0) >= FAIR_CHANCE for topic in profile.never_topics) or any(
        mentions(text, language, keyword) for keyword in profile.never_keywords
    )
