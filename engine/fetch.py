"""Judging an address as a pupil would meet it, without a pupil: for `poesia check` and the admin."""

import asyncio
import contextlib
from collections.abc import AsyncIterator, Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from poesia.core.address import host_of
from poesia.core.download import DEADLINE, download, streamed
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply, Visit
from poesia.core.school import Client, Group
from poesia.core.verdict import Verdict
from poesia.engine.admission import Admission
from poesia.engine.cleaning import Unrecorded
from poesia.engine.gate import Gate
from poesia.engine.held_body import Read
from poesia.engine.inspection import Inspection

MOST_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)
BROWSER_HEADERS = {"accept": "text/html,*/*;q=0.8", "accept-encoding": "gzip, br"}


class Visited(NamedTuple):
    url: str  # the last one, after redirects
    verdict: Verdict
    status: int = 0  # if the site was asked


class NoPage(PoesiaError):
    def __init__(self, status: int) -> None:
        super().__init__(f"it answers with status {status}")
        self.status = status


async def judge_url(
    gate: Gate, url: str, client: Client, group: Group | None = None, address_only: bool = False
) -> Visited:
    """Raises PoesiaError if it cannot be fetched."""
    for _ in range(MOST_REDIRECTS):
        admission = await gate.admit(Visit(client, url, BROWSER_HEADERS), group=group)
        if address_only or not admission.verdict.allowed:
            return Visited(url, admission.verdict)
        inspection = Inspection(gate, admission, explain=True, notices=Unrecorded())
        async with _opened(gate, admission) as (reply, read):
            if reply.status in REDIRECTS and "location" in reply.headers:
                gate.note_redirect(admission, reply)
                url = _redirected(url, reply.headers["location"])
                continue
            verdict = await inspection.verdict_on(reply, read)
        if reply.status >= 300 and verdict is admission.verdict:
            raise NoPage(reply.status)
        return Visited(url, verdict, reply.status)
    raise PoesiaError(f"it redirects more than {MOST_REDIRECTS} times")


async def download_admitted(
    gate: Gate, admission: Admission, headers: Mapping[str, str]
) -> tuple[Reply, bytes]:
    """One request as the proxy would send it on, with SafeSearch."""
    url, sent = _onward(gate, admission, headers)
    return await asyncio.to_thread(download, url, gate.engine.settings, sent)


@contextlib.asynccontextmanager
async def _opened(gate: Gate, admission: Admission) -> AsyncIterator[tuple[Reply, Read]]:
    url, sent = _onward(gate, admission, BROWSER_HEADERS)
    with contextlib.ExitStack() as stack:
        reply, pieces = await asyncio.to_thread(
            stack.enter_context, streamed(url, gate.engine.settings, sent)
        )
        try:
            async with asyncio.timeout(DEADLINE):
                yield reply, lambda: asyncio.to_thread(next, pieces, b"")
        except TimeoutError as error:
            raise PoesiaError(f"it cannot be fetched: it takes more than {DEADLINE} seconds") from error


def _onward(gate: Gate, admission: Admission, headers: Mapping[str, str]) -> tuple[str, dict[str, str]]:
    url, changes = gate.onward_request(admission)
    return url, {name: value for name, value in {**headers, **changes}.items() if value is not None}


def _redirected(url: str, location: str) -> str:
    with contextlib.suppress(ValueError):
        if host_of(target := urljoin(url, location)):
            return target
    raise PoesiaError("it redirects to something that is no web address")
