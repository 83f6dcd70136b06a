"""The filter's word on addresses, articles and names, for a group."""

from collections.abc import Iterable
from dataclasses import replace

from poesia.core.content import Content, Kind
from poesia.core.errors import PoesiaError
from poesia.core.messages import Visit
from poesia.core.school import Client, Group
from poesia.core.verdict import Verdict
from poesia.decision.policy import policy_for
from poesia.digest.profile import Profile
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate
from poesia.store.digest_issues import Item
from poesia.store.digest_sources import Article, Source


async def admit(gate: Gate, url: str, group: str) -> Admission:
    return await gate.admit(Visit(Client(), url), group=gate.school.current.groups[group])


async def may_open(gate: Gate, url: str, group: str) -> bool:
    return group in gate.school.current.groups and (await admit(gate, url, group)).verdict.allowed


async def still_allowed(gate: Gate, items: Iterable[Item], group: str) -> list[Item]:
    """A teacher may have denied a site or a page since the digest was made."""
    return [item for item in items if await may_open(gate, item.url, group)]


async def judge_article(gate: Gate, article: Article, source: Source, group: str) -> Verdict:
    """Some of the words are the source's, so a permission for the page that it links to is not enough."""
    words = "\n".join([article.title, article.author, article.text, article.captions])
    for url in (article.url, source.url):
        verdict = await gate.judge(await admit(gate, url, group), _text(words, url))
        if not verdict.allowed:
            break
    return verdict


async def may_print(gate: Gate, words: str, group: Group) -> bool:
    """For words that are at no address, so that no rule applies. Raises PoesiaError if the filter fails."""
    policy = policy_for(group, gate.engine.settings, gate.school.current)
    verdict = await gate.engine.judge(_text(words), policy)
    if not verdict.judged:
        raise PoesiaError(f"the filter cannot judge: {verdict.detail}")
    return verdict.allowed


async def with_allowed_keywords(gate: Gate, profile: Profile, group_name: str) -> Profile:
    """Each is judged alone, or harmless ones would hide it."""
    group = gate.school.current.groups.get(group_name, Group())
    kept = {word: weight for word, weight in profile.keywords.items() if await may_print(gate, word, group)}
    return replace(profile, keywords=kept)


def _text(words: str, url: str = "") -> Content:
    return Content(Kind.TEXT, url, "text/plain; charset=utf-8", words.encode())
