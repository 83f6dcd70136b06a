"""Chooses one reader's stories."""

from collections.abc import Sequence
from dataclasses import dataclass
from datetime import date, datetime, time, timedelta, tzinfo

from poesia.digest.exclusions import is_unwanted
from poesia.digest.meanings import vectors
from poesia.digest.plain import LONGEST_LINE
from poesia.digest.profile import Profile
from poesia.digest.relevance import Ranked, rank
from poesia.digest.screening import Screen
from poesia.digest.stories import Told
from poesia.digest.summary import summarise
from poesia.models.topics.classifier import TopicModel
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article, Source

NEWS_FOR = timedelta(days=8)  # enough for a weekly reader
WORTH_SENDING = 20  # less relevant stories only make up the least number
LONGEST_HEADLINE = LONGEST_LINE - 1  # one that reaches this was cut short
NEAR_KEYWORD = 0.18  # the cosine from which a story is taken to be about an unwanted keyword


def oldest_news(day: date, zone: tzinfo) -> float:
    return datetime.combine(day - NEWS_FOR, time(), zone).timestamp()


@dataclass(frozen=True)
class Editor:
    model: TopicModel
    sources: Sequence[Source]
    articles: Sequence[Article]
    zone: tzinfo

    async def choose(self, screen: Screen, profile: Profile, past: Sequence[Item]) -> list[Item]:
        sources = {
            each.id: each for each in await screen.sources(self.sources) if profile.source_weight(each.id)
        }
        offered = [article for article in self.articles if article.source_id in sources]
        told = Told(past)
        chosen: list[Item] = []
        for ranked in rank(offered, profile, past, self.model):
            article, source = ranked.article, sources[ranked.article.source_id]
            if len(chosen) >= (profile.most if ranked.relevance >= WORTH_SENDING else profile.least):
                break
            if (
                article not in told
                and len(article.title) < LONGEST_HEADLINE
                and self._is_wanted(article, profile)
                and await screen.passes_article(article, source)
                and (item := await screen.printed(self._item(ranked, source, profile, past)))
            ):
                told.add(article)
                chosen.append(item)
        return chosen

    def _is_wanted(self, article: Article, profile: Profile) -> bool:
        [meaning] = vectors([article.meaning])
        is_near = any(
            meaning @ self.model.term_meaning(word) >= NEAR_KEYWORD for word in profile.never_keywords
        )
        return not (is_near or is_unwanted(profile, article.topics, article.words, article.language))

    def _item(self, ranked: Ranked, source: Source, profile: Profile, past: Sequence[Item]) -> Item:
        article, relevance, reasons = ranked
        liked = vectors(item.meaning for item in past if item.vote > 0)
        return Item(
            url=article.url,
            title=article.title,
            source=source.name,
            author=article.author,
            language=article.language,
            summary=summarise(article, profile, self.model, liked),
            relevance=relevance,
            reasons=reasons,
            meaning=article.meaning,
            source_id=source.id,
            published=datetime.fromtimestamp(article.time, self.zone).date().isoformat(),
            topics=article.topics,
        )
