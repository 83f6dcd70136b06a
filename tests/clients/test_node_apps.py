"""Cleaning leaves real apps working: a React page that is hydrated, and a socket.io room."""

import json
import shutil
import subprocess
from pathlib import Path

import pytest
from playwright.sync_api import expect

from support.gateway import free_port
from support.needs import missing, program
from support.servers import Server
from support.threads import COMMENTS, HARMLESS, HATEFUL, NOTICE, OATH

MASKED = OATH.replace("shit", "****")


class Apps(Server):
    def __init__(self):
        node, npm = program("node"), program("npm")
        super().__init__()
        shutil.copytree(Path(__file__).with_name("apps"), self.folder, dirs_exist_ok=True)
        install = [npm, "install", "--prefer-offline", "--ignore-scripts", "--no-audit", "--no-fund"]
        if subprocess.run(install, cwd=self.folder).returncode:
            missing("npm could not install React and socket.io")
        comments = [{"author": f"Gardener {n}", "text": text} for n, text in enumerate([*COMMENTS, OATH])]
        self.port = free_port()
        self.command = [node, "server.js", str(self.port), json.dumps(comments)]


@pytest.fixture(scope="module")
def apps():
    with Apps() as server:
        yield f"http://origin.test:{server.port}"


@pytest.fixture
def screen(browser):
    """A tab in which no script may report an error."""
    errors = []
    with browser.new_context() as context:
        tab = context.new_page()
        tab.on("pageerror", errors.append)
        tab.on("console", lambda message: message.type == "error" and errors.append(message.text))
        yield tab
    assert not errors


def drawn_again(screen, url):
    """The thread's text, once React has drawn it from its data."""
    screen.goto(url)
    screen.get_by_role("button", name="Likes: 0").click()
    expect(screen.get_by_role("button")).to_have_text("Likes: 1")
    return screen.get_by_role("list").inner_text()


def test_a_react_thread_is_hydrated_without_its_harmful_comment(screen, apps):
    shown = drawn_again(screen, f"{apps}/thread")
    assert HATEFUL not in screen.content() and NOTICE in shown
    assert all(text in shown for text in (*HARMLESS, MASKED))


def test_a_pupil_asks_for_what_an_app_hid(screen, apps, lesson):
    drawn_again(screen, url := f"{apps}/thread/?topic=2")
    screen.goto("http://poesia.internal/")
    screen.get_by_role("link", name="See why, or ask").first.click()
    screen.get_by_role("button", name="Ask my teacher").click()
    expect(screen.get_by_role("heading", name="has been asked")).to_be_visible()
    assert HATEFUL in lesson.admin.get("/").text
    lesson.allow(screen.url)
    expect(screen.get_by_text(HATEFUL)).to_be_visible()
    assert OATH in drawn_again(screen, url)
    lesson.end(url, lambda reply: reply.headers["POESIA-Cleaned"])
    assert HATEFUL not in drawn_again(screen, url)


@pytest.mark.parametrize("transports", ["polling", "websocket", "polling,websocket"])
def test_a_socket_io_room_loses_one_message_and_stays_connected(screen, apps, transports):
    screen.goto(f"{apps}/room#{transports}")
    screen.wait_for_function(f"socket.io.engine.transport.name == '{transports.split(',')[-1]}'")
    messages = screen.get_by_role("listitem")
    for count, text in enumerate([HARMLESS[0], HATEFUL, OATH, "ok"], 1):
        screen.evaluate("text => void socket.emit('say', text)", text)
        expect(messages).to_have_count(count)
    screen.evaluate("texts => texts.forEach(text => socket.emit('say', text))", COMMENTS)
    notice = f"[{NOTICE}. Ask at poesia.internal]"
    expect(messages).to_have_text([HARMLESS[0], notice, MASKED, "ok", *HARMLESS[:4], notice, *HARMLESS[4:]])
