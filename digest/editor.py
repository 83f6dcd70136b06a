"""Chooses one reader's stories."""

from collections.abc import Sequence

from poesia.core.errors import PoesiaError
from poesia.core.verdict import Ground
from poesia.digest.meanings import vectors
from poesia.digest.profile import Profile
from poesia.digest.relevance import Ranked, rank
from poesia.digest.screening import judge_article
from poesia.digest.stories import Told
from poesia.digest.summary import summarise
from poesia.engine.gate import Gate
from poesia.models.topics.classifier import TopicModel
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article, Source

WORTH_SENDING = 20  # less relevant stories only make up the least number
MOST_FAILURES = 5  # of the filter, for one reader


class Editor:
    def __init__(
        self, gate: Gate, model: TopicModel, sources: Sequence[Source], articles: Sequence[Article]
    ) -> None:
        self._gate, self._model = gate, model
        self._sources = {source.id: source for source in sources}
        self._articles = articles

    async def choose(self, profile: Profile, group: str, past: Sequence[Item]) -> list[Item]:
        offered = [
            article
            for article in self._articles
            if self._sources[article.source_id].serves(group) and profile.source_weight(article.source_id)
        ]
        told, failures = Told(past), 0
        chosen: list[Item] = []
        for ranked in rank(offered, profile, past, self._model):
            if len(chosen) >= (profile.most if ranked.relevance >= WORTH_SENDING else profile.least):
                break
            if ranked.article in told:
                continue
            source = self._sources[ranked.article.source_id]
            verdict = await judge_article(self._gate, ranked.article, source, group)
            if verdict.allowed:
                told.add(ranked.article)
                chosen.append(self._item(ranked, profile, past))
            elif verdict.ground is Ground.FAILURE and (failures := failures + 1) == MOST_FAILURES:
                raise PoesiaError(f"the filter cannot judge articles: {verdict.detail}")
        return chosen

    def _item(self, ranked: Ranked, profile: Profile, past: Sequence[Item]) -> Item:
        article, relevance, reasons = ranked
        liked = vectors(item.meaning for item in past if item.vote > 0)
        return Item(
            url=article.url,
            title=article.title,
            source=self._sources[article.source_id].name,
            author=article.author,
            language=article.language,
            summary=summarise(article, profile, self._model, liked),
            relevance=relevance,
            reasons=reasons,
            meaning=article.meaning,
        )
