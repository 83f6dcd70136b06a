"""Loaded into the gateways that the tests start.

Every name resolves to loopback or not at all, so no test can reach the internet; and a page can
make the text filter crash, hang or die.
"""

import os
import socket
import sys
import time

resolve = socket.getaddrinfo
NAMES = {
    "forcesafesearch.google.com": "127.0.0.2",
    "www.google.com": "127.0.0.1",
    "www.youtube.com": "127.0.0.1",
}


def resolve_on_loopback(host, *rest, **options):
    name = host.decode() if isinstance(host, bytes) else host or ""
    if name.endswith(".test") or name in NAMES:
        host = NAMES.get(name, "127.0.0.1")
    elif name not in ("", "localhost", "::1") and not name.startswith("127."):
        raise socket.gaierror(socket.EAI_NONAME, "Name or service not known")
    return resolve(host, *rest, **options)


socket.getaddrinfo = resolve_on_loopback

if "poesia.engine.fork_server" in sys.orig_argv:
    from poesia.filters.light_text import LightText

    honest_report = LightText.report

    def rigged_report(self, document):
        body = document.content.body
        if b"RIG-COUNT" in body:
            with (self.settings.data_dir / "scorings").open("a") as tally:
                tally.write(f"{document.content.address}\n")
        if b"RIG-CRASH" in body:
            raise RuntimeError("rigged")
        if b"RIG-DIE" in body:
            os._exit(1)
        if b"RIG-SLOW" in body:
            time.sleep(1)
        if b"RIG-HANG" in body:
            time.sleep(3600)
        return honest_report(self, document)

    LightText.report = rigged_report
