"""Certificates are made afresh as time passes, and as soon as the clock is set forward or back."""

import asyncio
import ssl
import time

from mitmproxy import ctx, tls

from poesia.addons.authority import issue_admin_certificate
from poesia.core.settings import Settings
from poesia.webadmin.responder import own_names

# mitmproxy dates a certificate from two days ago, so a clock that moves by less than this spoils none.
RENEW_AFTER = 6 * 3600
CHECK_SECONDS = 2


class Age:
    """By the wall clock, which is what a certificate's dates are compared with."""

    def __init__(self) -> None:
        self._made = time.time()

    @property
    def is_due(self) -> bool:
        return abs(time.time() - self._made) > RENEW_AFTER


class SiteCertificates:
    """mitmproxy would keep those that it has made until it stops."""

    def __init__(self) -> None:
        self._age = Age()

    def tls_clienthello(self, _: tls.ClientHelloData) -> None:
        if self._age.is_due:
            store = ctx.master.addons.get("tlsconfig").certstore
            store.certs = {
                name: entry for name, entry in store.certs.items() if entry not in store.expire_queue
            }
            store.expire_queue.clear()
            self._age = Age()


class AdminCertificate:
    def __init__(self, settings: Settings) -> None:
        self.tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        self._settings = settings
        self._issue()

    async def renew_if_due(self) -> None:
        if self._age.is_due:
            await asyncio.to_thread(self._issue)

    def _issue(self) -> None:
        self._age = Age()
        issue_admin_certificate(self._settings, own_names(self._settings), self.tls)
