"""Downloads for the digest, under the gateway's destination guard and the rules of the groups served."""

import asyncio
from collections.abc import Collection, Mapping
from dataclasses import replace
from math import inf
from typing import NamedTuple

from poesia.core.body import decode
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply
from poesia.core.school import YOUTUBE_LEVELS
from poesia.digest.plain import web_address
from poesia.digest.screening import Screen
from poesia.engine.admission import Admission
from poesia.engine.fetch import BROWSER_HEADERS, MOST_REDIRECTS, REDIRECTS, download_admitted
from poesia.engine.gate import Gate

LARGEST = 4 * 2**20
LONGEST_WAIT = 120  # `download` limits the body's time, but not that of headers sent drop by drop
NOT_MODIFIED = 304


class Blocked(PoesiaError):
    def __init__(self) -> None:
        super().__init__("the filter blocks its address")


class Fetched(NamedTuple):
    url: str  # after redirects
    reply: Reply
    body: bytes


async def fetch(
    gate: Gate, url: str, groups: Collection[str], conditions: Mapping[str, str], patience: float = inf
) -> Fetched:
    """A site that none of the groups may open is never contacted."""
    headers = {**BROWSER_HEADERS, **conditions}
    for _ in range(MOST_REDIRECTS):
        downloading = download_admitted(gate, await _admit_for_all(gate, url, groups), headers)
        try:
            reply, raw = await asyncio.wait_for(downloading, min(patience, LONGEST_WAIT))
        except TimeoutError as error:
            raise PoesiaError(f"it takes more than {LONGEST_WAIT} seconds") from error
        if reply.status not in REDIRECTS:
            break
        if not (url := web_address(reply.headers.get("location", ""), url)):
            raise PoesiaError("it redirects to something that is no web address")
    else:
        raise PoesiaError(f"it redirects more than {MOST_REDIRECTS} times")
    if reply.status != 200 and not (conditions and reply.status == NOT_MODIFIED):
        raise PoesiaError(f"it answers with status {reply.status}")
    if len(raw) > LARGEST or len(body := decode(raw, reply.codings)) > LARGEST:
        raise PoesiaError(f"it is larger than {LARGEST // 2**20} MB")
    return Fetched(url, reply, body)


async def _admit_for_all(gate: Gate, url: str, groups: Collection[str]) -> Admission:
    """One download serves every group, so it takes the strictest SafeSearch among them."""
    admissions = [
        await Screen(gate, group).admit(url) for group in groups if group in gate.school.current.groups
    ]
    if not (allowed := next((each for each in admissions if each.verdict.allowed), None)):
        raise Blocked
    strictest = replace(
        allowed.group,
        safe_search=any(each.group.safe_search for each in admissions),
        youtube=min((each.group.youtube for each in admissions), key=YOUTUBE_LEVELS.index),
    )
    return replace(allowed, group=strictest)
