"""Judging an address as a pupil would meet it, without a pupil: for `poesia check` and the admin."""

import asyncio
import contextlib
from collections.abc import Mapping
from typing import NamedTuple
from urllib.parse import urljoin

from poesia.core.address import host_of
from poesia.core.body import MAX_DOCUMENT, too_large
from poesia.core.download import download
from poesia.core.errors import PoesiaError
from poesia.core.messages import Reply, Visit
from poesia.core.school import Client, Group
from poesia.core.verdict import Verdict
from poesia.engine.admission import Admission
from poesia.engine.gate import Gate

MOST_REDIRECTS = 10
REDIRECTS = (301, 302, 303, 307, 308)
BROWSER_HEADERS = {"accept": "text/html,*/*;q=0.8", "accept-encoding": "gzip, br"}


class Visited(NamedTuple):
    url: str  # the last one, after redirects
    verdict: Verdict


async def judge_url(
    gate: Gate, url: str, client: Client, group: Group | None = None, address_only: bool = False
) -> Visited:
    """Raises PoesiaError if it cannot be fetched."""
    for _ in range(MOST_REDIRECTS):
        admission = await gate.admit(Visit(client, url, BROWSER_HEADERS), group=group)
        if address_only or not admission.verdict.allowed:
            return Visited(url, admission.verdict)
        reply, raw = await download_admitted(gate, admission, BROWSER_HEADERS)
        if reply.status in REDIRECTS and "location" in reply.headers:
            url = _redirected(url, reply.headers["location"])
        elif not raw or not (kind := reply.kind(raw)):
            if reply.status >= 300:
                raise PoesiaError(f"it answers with status {reply.status}")
            return Visited(url, admission.verdict)
        elif len(raw) > MAX_DOCUMENT:
            is_waived = admission.waives_size(reply, kind)
            return Visited(url, admission.verdict if is_waived else Verdict.unjudged(too_large()))
        else:
            return Visited(url, await gate.judge_reply(admission, reply, kind, raw, explain=True))
    raise PoesiaError(f"it redirects more than {MOST_REDIRECTS} times")


async def download_admitted(
    gate: Gate, admission: Admission, headers: Mapping[str, str]
) -> tuple[Reply, bytes]:
    """One request as the proxy would send it on, with SafeSearch."""
    url, changes = gate.onward_request(admission)
    sent = {name: value for name, value in {**headers, **changes}.items() if value is not None}
    return await asyncio.to_thread(download, url, gate.engine.settings, sent)


def _redirected(url: str, location: str) -> str:
    with contextlib.suppress(ValueError):
        if host_of(target := urljoin(url, location)):
            return target
    raise PoesiaError("it redirects to something that is no web address")
