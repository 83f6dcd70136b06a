"""What may be printed for a group as it is now. The editor, the mail, the pages and the feed all ask here."""

import copy
import re
from collections.abc import Sequence
from dataclasses import replace

from poesia.core.address import host_of
from poesia.core.content import Content, Kind
from poesia.core.errors import FilterFailure
from poesia.core.messages import Visit
from poesia.core.school import Client
from poesia.core.verdict import Ground, Verdict
from poesia.decision.policy import policy_for
from poesia.decision.segments import SEGMENTS, harmful_spans, masked_spans
from poesia.digest.exclusions import is_unwanted
from poesia.digest.profile import Profile
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.store.database import Database
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article, Source, all_sources, articles_at

SENTENCE_END = re.compile(r"(?<=[.!?»”]) (?:\[…\] )?")


class Screen:
    """Its methods raise FilterFailure if the filter cannot judge."""

    def __init__(self, gate: Gate, group: str) -> None:
        self._gate, school = _without_timetable(gate), gate.school.current
        self.group = school.groups[group]
        self._policy = policy_for(self.group, gate.engine.settings, school)
        self._passed: dict[str, bool] = {"": True}

    async def admit(self, url: str) -> Admission:
        return await self._gate.admit(Visit(Client(), url), group=self.group)

    async def passes(self, words: str) -> bool:
        """By themselves, so that no harmless text around them and no permission can excuse them.
        What a web page would have hidden or masked does not pass."""
        if words not in self._passed:
            self._passed[words] = await self._passes(words)
        return self._passed[words]

    async def _passes(self, words: str) -> bool:
        verdict = await self._gate.engine.judge(_text(words), self._policy, by_segment=True)
        report = verdict.reports.get(SEGMENTS)
        needs_cleaning = report and (
            harmful_spans(report, self._policy) or masked_spans(report, self._policy)
        )
        return _is_allowed(verdict) and not needs_cleaning

    async def profile(self, stated: Profile) -> Profile:
        """With the defaults of the group's age, and without the interests that the filter refuses."""
        kept = {
            word: weight for word, weight in stated.keywords.items() if not weight or await self.passes(word)
        }
        return replace(stated, keywords=kept).for_age(self.group.preset or self._gate.engine.settings.preset)

    async def sources(self, sources: Sequence[Source]) -> list[Source]:
        """Those that serve the group. One whose name is refused goes by its host's."""
        return [
            source
            if await self.passes(source.name)
            else replace(source, paper=host_of(source.url), section="")
            for source in sources
            if source.serves(self.group.name)
        ]

    async def passes_article(self, article: Article, source: Source) -> bool:
        """Some of the words are the source's, so a permission for the page that it links to is not enough."""
        for url in (article.url, source.url):
            if not _is_allowed(await self._gate.judge(await self.admit(url), _text(article.words, url))):
                return False
        return True

    async def printed(self, item: Item) -> Item | None:
        """The story as it may be printed, if at all. A reader skims, so each line must pass alone."""
        for words in dict.fromkeys([item.title, item.summary, *SENTENCE_END.split(item.summary)]):
            if not await self.passes(words):
                return None
        reasons = [each for each in item.reasons if each[0] != "keyword" or await self.passes(each[1])]
        return replace(item, author=item.author if await self.passes(item.author) else "", reasons=reasons)

    async def still_fit(self, database: Database, items: Sequence[Item], stated: Profile) -> list[Item]:
        """The rules, the sources, the group or the reader's wishes may have changed since."""
        with database.read() as connection:
            listed, articles = all_sources(connection), articles_at(connection, [item.url for item in items])
        used = {item.source_id for item in items if stated.source_weight(item.source_id)}
        sources = {each.id: each for each in await self.sources([each for each in listed if each.id in used])}
        profile, fit = await self.profile(stated), []
        for item in items:
            article = articles.get((item.source_id, item.url)) or Article(
                "", item.url, item.title, text=item.summary
            )
            if (
                (source := sources.get(item.source_id))
                and not is_unwanted(profile, item.topics, article.words, item.language)
                and await self.passes_article(article, source)
                and (printed := await self.printed(item))
            ):
                fit.append(replace(printed, source=source.name))
        return fit


def _without_timetable(gate: Gate) -> Gate:
    """Schedules and "only these sites" lessons say when pupils may browse, not what is fit to read."""
    school, standing = gate.school.current, copy.copy(gate)
    standing.school = copy.copy(gate.school)
    rules = (rule for rule in school.rules if not (rule.schedule or rule.in_lesson or rule.starts_lesson))
    standing.school.current = replace(school, rules=tuple(rules))
    return standing


def _is_allowed(verdict: Verdict) -> bool:
    if verdict.ground is Ground.FAILURE:
        raise FilterFailure(f"the filter cannot judge: {verdict.detail}")
    return verdict.allowed


def _text(words: str, url: str = "") -> Content:
    return Content(Kind.TEXT, url, "text/plain; charset=utf-8", words.encode())
