"""For the digest's tests: made-up news, a mail server, and a school whose digest runs in this process."""

import asyncio
import ssl
import threading
from contextlib import AsyncExitStack
from dataclasses import replace
from datetime import date, timedelta
from email import message_from_bytes, policy
from html import escape

from aiosmtpd.controller import Controller
from aiosmtpd.smtp import AuthResult

from poesia.digest.links import Links
from poesia.digest.profile import Profile
from poesia.digest.run import Run
from poesia.engine.gate import open_gate
from poesia.store.database import Database
from poesia.store.digest_issues import items_of
from poesia.store.digest_readers import Reader, add_reader
from poesia.store.digest_sources import Source, add_sources, all_sources
from support.gateway import free_port

EVERY_DAY = list(range(7))
HEALTH, SCIENCE, SPORT, ECONOMY = "07000000", "13000000", "15000000", "04000000"
STORIES = {
    "flu": (
        "Flu vaccine cuts hospital admissions",
        "Doctors say that fewer patients needed care this winter.",
    ),
    "comet": (
        "Telescope spots a new comet beyond Jupiter",
        "Astronomers will follow its orbit round the Sun.",
    ),
    "mars": ("La sonda envía imágenes de Marte", "Los astrónomos estudian los cráteres del planeta rojo."),
    "final": (
        "Late goal wins the cup final",
        "The striker scored in extra time and the football fans cheered.",
    ),
    "tennis": (
        "Tennis, l'azzurra vince il torneo",
        "Ha battuto la rivale in tre set nella finale di domenica.",
    ),
    "rates": (
        "La banque centrale relève ses taux",
        "L'inflation reste forte et les marchés boursiers reculent.",
    ),
    "phone": (
        "New phone has a faster chip",
        "The maker says that its software and battery are improved too.",
    ),
}


def rss(*items):
    """Each item is a title, a text, a link and perhaps a date."""
    listed = "".join(
        f"<item><title>{escape(title)}</title><description>{escape(text)}</description>"
        f"<link>{escape(link)}</link><pubDate>{''.join(day)}</pubDate></item>"
        for title, text, link, *day in items
    )
    return f'<rss version="2.0"><channel><title>The Gazette</title>{listed}</channel></rss>'


def feed_of(origin, *stories, **options):
    """A story is a key of `STORIES`, or a title and a text. It has no page, so the feed's text serves."""
    items = [
        (*STORIES.get(story, story), origin.publish("", status=404, host="127.0.0.1")) for story in stories
    ]
    return origin.publish(rss(*items), "application/rss+xml", host="127.0.0.1", **options)


class MailServer:
    """Insists on TLS and a password. Set `answer` to refuse a message, or to a function to run instead."""

    def __init__(self, authority, scheme="smtp"):
        self.messages, self.answer, port = [], "250 OK", free_port()
        self.url = f"{scheme}://digest:p%40ss@127.0.0.1:{port}"
        tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
        authority.issue_cert("127.0.0.1").configure_cert(tls)
        options = {
            "smtp": {"tls_context": tls, "require_starttls": True, "auth_required": True},
            "smtps": {"ssl_context": tls, "auth_require_tls": False},
        }.get(scheme, {})
        self._server = Controller(
            self, "127.0.0.1", port, ready_timeout=60, authenticator=self._sign_in, **options
        )

    def __enter__(self):
        self._server.start()
        return self

    def __exit__(self, *_):
        self._server.stop()

    def _sign_in(self, server, session, envelope, mechanism, given):
        return AuthResult(success=given == (b"digest", b"p@ss"), handled=False)

    async def handle_DATA(self, server, session, envelope):
        if not str(self.answer).startswith(("4", "5")):
            self.messages.append(message_from_bytes(envelope.content, policy=policy.default))
        return self.answer(server) if callable(self.answer) else self.answer


class Newsroom:
    def __init__(self, settings, model):
        self.settings, self.model, self.database = settings, model, Database.open(settings)
        self.loop, self._stack = asyncio.new_event_loop(), AsyncExitStack()

    def __enter__(self):
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        self.gate = self.wait_for(self._stack.enter_async_context(open_gate(self.settings, self.database)))
        return self

    def __exit__(self, *_):
        self.wait_for(self._stack.aclose())
        self.loop.call_soon_threadsafe(self.loop.stop)

    def wait_for(self, work):
        return asyncio.run_coroutine_threadsafe(work, self.loop).result()

    def write(self, change, *arguments, **options):
        with self.database.write() as connection:
            result = change(connection, *arguments, **options)
        self.wait_for(self.gate.school.refresh())
        return result

    def add_source(self, url, **about):
        self.write(add_sources, [Source(url, **about)])
        return next(source for source in self.write(all_sources) if source.url == url)

    def add_reader(self, email="", group="", **wishes):
        reader = Reader("Class 4", email, group, Profile(**{"days": EVERY_DAY, **wishes}).as_json())
        return replace(reader, id=self.write(add_reader, reader))

    def link(self, reader, door="read"):
        return Links("/digest", self.database.secret(), reader).to(door)

    def run(self, days_on=0, at_once=1):
        """Gives the warnings."""
        warnings, day = [], date.today() + timedelta(days_on)

        async def together():
            runs = [Run(self.gate, self.database, self.model, day, print, warnings.append)] * at_once
            await asyncio.gather(*(run.all() for run in runs))

        self.wait_for(together())
        return warnings

    def items(self, reader):
        return self.write(items_of, reader.id)

    def stories(self, reader):
        names = {title: name for name, (title, _) in STORIES.items()}
        return [names.get(item.title, item.title) for item in self.items(reader)]
