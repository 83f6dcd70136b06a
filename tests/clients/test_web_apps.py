"""Apps in Chromium: one on a WebSocket, and one with a service worker."""

import ssl
import threading

import pytest
from playwright.sync_api import expect
from websockets.sync.server import serve

from support.pages import BAD, OK, OK_TEXT, page

BOARD = """<!doctype html><title>The class's board</title>
<form><input aria-label="Note"><button disabled>Send</button></form><ul></ul>
<script>
const socket = new WebSocket("%s", "board");
const show = text => document.querySelector("ul").appendChild(document.createElement("li")).append(text);
socket.onopen = () => document.querySelector("button").disabled = false;
socket.onmessage = ({data}) => show(data.size ? `A drawing of ${data.size} bytes` : data);
socket.onclose = ({code, reason}) => show(`Closed: ${code} ${reason}`);
document.forms[0].onsubmit = event => { event.preventDefault(); socket.send(event.target[0].value); };
</script>"""
REGISTER = '<script>navigator.serviceWorker.register("/worker.js")</script>'
WORKER = """
oninstall = event => event.waitUntil(caches.open("app").then(cache => cache.add("/stored")));
onactivate = event => event.waitUntil(clients.claim());
onfetch = event => event.respondWith(caches.match(event.request).then(kept => kept || fetch(event.request)));
"""


@pytest.fixture
def board(sites_ca):
    """The address of a server that passes each message to everyone who is connected."""
    members = []

    def attend(member):
        members.append(member)
        for message in member:
            for each in members:
                each.close(4000, "The lesson is over") if message == "end" else each.send(message)

    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    sites_ca.issue_cert("other.test").configure_cert(tls)
    with serve(attend, "127.0.0.1", 0, ssl=tls, subprotocols=["board"]) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"wss://other.test:{server.socket.getsockname()[1]}/"


def test_two_pupils_share_a_board(browser, site, board):
    def write(screen, note):
        screen.get_by_label("Note").fill(note)
        screen.get_by_role("button").click()

    url = site.publish(BOARD % board)
    with browser.new_context() as context:
        first, second = context.new_page(), context.new_page()
        for screen in (first, second):
            screen.goto(url)
            expect(screen.get_by_role("button")).to_be_enabled()
        assert not first.evaluate("socket.extensions")  # a compressed message could be of any size
        write(first, "Le foglie sono verdi 🍃")
        expect(second.get_by_role("listitem")).to_have_text(["Le foglie sono verdi 🍃"])
        second.evaluate("socket.send(new Uint8Array(500000))")
        expect(first.get_by_text("A drawing of 500000 bytes")).to_be_visible()
        write(second, "end")
        expect(first.get_by_text("Closed: 4000 The lesson is over")).to_be_visible()


@pytest.fixture
def app(browser, site):
    """A tab on a site whose service worker answers every request."""
    site.publish(WORKER, "text/javascript", path="/worker.js")
    site.publish(OK, path="/stored")
    with browser.new_context() as context:
        screen = context.new_page()
        screen.goto(site.publish(page(OK_TEXT, REGISTER), path="/"))
        screen.wait_for_function("navigator.serviceWorker.controller")
        yield screen


def test_a_service_worker_stores_a_page_and_shows_it_without_the_site(app, site):
    del site.routes["/stored"]
    assert app.goto(f"{site.url}/stored").from_service_worker
    expect(app.get_by_text("photosynthesis")).to_be_visible()


def test_a_pupil_asks_through_a_service_worker_and_the_permission_ends(app, site, lesson):
    url = site.publish(BAD, headers={"Cache-Control": "max-age=3600"})
    blocked = app.goto(url)
    assert (blocked.status, blocked.from_service_worker) == (403, True)
    app.get_by_role("button", name="Ask my teacher").click()
    expect(app.get_by_role("heading", name="has been asked")).to_be_visible()
    lesson.allow(app.url)
    expect(app.get_by_text("hardcore porn")).to_be_visible()
    lesson.end(url)
    app.goto(site.url)
    assert app.goto(url).status == 403
