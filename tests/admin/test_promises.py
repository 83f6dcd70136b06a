"""Any sequence of rules, answers, exams, removals and passing time does what the screens promised.

The admin and the gate are real, without a proxy or workers. The model knows nothing of either: it is a pile
of what staff did, read as docs/rules.md describes.
"""

import asyncio
import html
import itertools
import re
import tempfile
import threading
import time
from dataclasses import dataclass, field
from pathlib import Path
from unittest.mock import Mock, patch

import trustme
from hypothesis import settings
from hypothesis import strategies as st
from hypothesis.stateful import RuleBasedStateMachine, invariant, precondition, rule

from poesia.core.messages import Visit
from poesia.core.people import Person
from poesia.core.school import Client, Group
from poesia.core.settings import Settings
from poesia.engine.engine import Engine
from poesia.engine.gate import Gate
from poesia.engine.live_school import LiveSchool
from poesia.store.accounts import Account, Purpose, issue_token, save_account
from poesia.store.blocks import find_block, log_block
from poesia.store.database import Database
from poesia.store.groups import save_group
from poesia.store.people import save_people
from poesia.store.requests import ask, waiting_requests
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services

PUPILS = {"ana": "5A", "bo": "5A", "cy": "5B"}
SITES = ["a.test", "b.test"]
PAGES = [f"{site}/{number}" for site in SITES for number in (1, 2)]
EVERYWHERE = list(itertools.product(PUPILS, PAGES))
SECONDS = {"half-hour": 1800, "two-hours": 7200, "always": None}


@dataclass
class Deed:
    allows: bool
    places: set[str]
    whom: str
    until: float | None
    is_exam: bool = False
    order: int = field(default_factory=itertools.count().__next__)
    listed_at: dict[str, int] = field(default_factory=dict)  # when each site of an exam was last listed
    batch: str = ""

    def is_for(self, pupil):
        return self.whom in ("everyone", pupil, PUPILS[pupil])

    def covers(self, page):
        return not self.places.isdisjoint({page, page.partition("/")[0]})

    def rank(self, page):
        narrowness = 2 if self.whom in PUPILS else int(self.whom != "everyone")
        return narrowness, page in self.places, self.listed_at.get(page.partition("/")[0], self.order)


def promised(deeds, pupil, page):
    """Closed, allowed, or left to the filter as usual."""
    theirs = [deed for deed in deeds if deed.is_for(pupil)]
    closing = [
        deed
        for deed in theirs
        if (not deed.covers(page) if deed.is_exam else deed.covers(page) and not deed.allows)
    ]
    last_closed = max((deed.order for deed in closing), default=-1)
    opening = [
        deed for deed in theirs if deed.allows and deed.covers(page) and deed.rank(page)[2] > last_closed
    ]
    best = max(closing + opening, key=lambda deed: deed.rank(page), default=None)
    if best and best.is_exam and best in opening:
        usual = promised([deed for deed in deeds if not deed.is_exam], pupil, page)
        return "allowed" if usual == "allowed" else "usual"
    return "usual" if not best else "allowed" if best in opening else "closed"


class Admin(RuleBasedStateMachine):
    def __init__(self):
        super().__init__()
        self.now, self.deeds, self.marks = time.time(), [], itertools.count()
        self.clock = patch("time.time", lambda: self.now)
        self.clock.start()
        self.folder = tempfile.TemporaryDirectory()
        config = Settings(data_dir=Path(self.folder.name))
        self.database, self.loop = Database.open(config), asyncio.new_event_loop()
        threading.Thread(target=self.loop.run_forever, daemon=True).start()
        config.ca_certificate.parent.mkdir()
        trustme.CA().cert_pem.write_to_path(config.ca_certificate)
        engine = Engine(config)
        engine._address_filters, engine._facts, engine.metrics = [], {}, Mock()
        self.gate = Gate(engine, LiveSchool(self.database))
        app = admin_app(Services(config, self.database, self.gate, "key", self.loop))
        app.config["WTF_CSRF_ENABLED"] = False
        self.browser = app.test_client()
        with self.database.write() as connection:
            save_account(connection, Account("technician", is_administrator=True))
            for name in set(PUPILS.values()):
                save_group(connection, Group(name))
            save_people(connection, [Person(name, group, (name,)) for name, group in PUPILS.items()])
        self.pass_time(0)
        self.browser.get("/sites")

    def teardown(self):
        self.clock.stop()
        self.loop.call_soon_threadsafe(self.loop.stop)
        self.gate.engine.cache.close()
        self.database.close()
        self.folder.cleanup()

    def send(self, path, times=1, **fields):
        """Gives the message that follows, and the batch that its Undo takes back."""
        self.now += 1
        fields["mark"] = next(self.marks)
        replies = [self.browser.post(path, data=fields) for _ in range(times)]
        assert {reply.status_code for reply in replies} == {303}
        page = self.browser.get(replies[-1].location).text
        batch = re.search(r'name="batch" value="(\w+)"', page)
        return html.unescape(re.search(r'role="status">(.*?)</p>', page, re.S)[1]), batch and batch[1]

    def real(self, pupil, page):
        verdict = self.gate.screen(Visit(Client(user=pupil), f"https://{page}")).verdict
        return "closed" if not verdict.allowed else "allowed" if verdict.rule else "usual"

    def everything(self):
        return {each: self.real(*each) for each in EVERYWHERE}

    def remember(self, deed, batch):
        """To say the same again is one deed, with the longer time."""
        deed.batch = batch
        if same := next((each for each in self.deeds if each.batch == batch), None):
            assert (same.allows, same.places, same.whom) == (deed.allows, deed.places, deed.whom)
            same.until = same.until and max(same.until, deed.until)
        else:
            self.deeds.append(deed)
        return not same

    @rule(
        allows=st.booleans(),
        place=st.sampled_from(SITES + PAGES[:2]),
        whom=st.sampled_from(["everyone", "5A", "5A", "ana", "cy"]),
        length=st.sampled_from(list(SECONDS)),
        times=st.integers(1, 2),
        regrets=st.booleans(),
    )
    def allow_or_deny(self, allows, place, whom, length, times, regrets):
        before, who = self.everything(), "client" if whom in PUPILS else whom.replace("5", "group:5")
        fields = {"sites": place, "who": who, "client": whom, "length": length}
        said, undo = self.send("/sites", times, action="allow" if allows else "block", **fields)
        batch = max(self.gate.school.current.rules, key=lambda each: each.created).batch
        deed = Deed(allows, {place}, whom, SECONDS[length] and self.now + SECONDS[length])
        is_new = self.remember(deed, batch)
        meant = [each for each in EVERYWHERE if deed.is_for(each[0]) and deed.covers(each[1])]
        if any((self.real(*each) == "closed") == allows for each in meant):
            assert "overruled" in said or "still win" in said
        else:
            assert "overruled" not in said and "still win" not in said
        assert bool(undo) == is_new
        if regrets and is_new:
            self.send("/sites/undo", times, batch=undo)
            self.deeds.remove(deed)
            assert self.everything() == before

    @precondition(lambda self: "closed" in self.everything().values())
    @rule(data=st.data(), where=st.sampled_from(["page", "site"]), times=st.integers(1, 2))
    def answer(self, data, where, times):
        pupil, page = data.draw(
            st.sampled_from([each for each in EVERYWHERE if self.real(*each) == "closed"])
        )
        reference = self.ask(pupil, page)
        _, batch = self.send(
            "/requests", times, references=reference, answer="allowed", where=where, length="two-hours"
        )
        places = {page if where == "page" else page.partition("/")[0]}
        deed = Deed(True, places, pupil, self.now + 7200)
        if promised([*self.deeds, deed], pupil, page) == "closed":
            places.add(page)
        self.remember(deed, batch)
        assert self.real(pupil, page) == "allowed"

    def ask(self, pupil, page):
        verdict = self.gate.screen(Visit(Client(user=pupil), url := f"https://{page}")).verdict
        with self.database.write() as connection:
            connection.exec_driver_sql("DELETE FROM requests WHERE status != 'waiting'")  # or too many
            block = find_block(connection, log_block(connection, pupil, PUPILS[pupil], url, verdict))
            return ask(connection, block, url, "").reference

    @precondition(lambda self: self.real("bo", PAGES[0]) == "closed")
    @rule()
    def wait_for_a_page(self):
        self.ask("bo", PAGES[0])

    @rule(
        site=st.sampled_from(SITES),
        length=st.sampled_from(["half-hour", "two-hours"]),
        times=st.integers(1, 2),
    )
    def start_exam(self, site, length, times):
        self.send("/lesson", times, group="5A", sites=site, length=length)
        new = Deed(True, set(), "5A", self.now + SECONDS[length], is_exam=True)
        if not (exam := next((deed for deed in self.deeds if deed.is_exam), None)):
            self.deeds.append(exam := new)
        exam.places.add(site)
        exam.listed_at[site], exam.until = new.order, max(exam.until, new.until)
        exam.batch = next(each.batch for each in self.gate.school.current.rules if each.in_lesson)

    @precondition(lambda self: self.deeds)
    @rule(data=st.data(), times=st.integers(1, 2))
    def remove(self, data, times):
        deed = self.deeds.pop(data.draw(st.integers(0, len(self.deeds) - 1)))
        ids = {str(each.id) for each in self.gate.school.current.rules if each.batch == deed.batch}
        rows = re.findall(r'name="rules" value="([^"]*)"', self.browser.get("/sites").text)
        [row] = [row for row in rows if ids & set(row.split())]
        said, _ = self.send("/sites/remove", times, rules=row)
        if deed.whom in PUPILS and len(deed.places) == 1 and (page := min(deed.places)) in PAGES:
            words = {"closed": "is closed", "allowed": "is open", "usual": "is judged as usual"}
            assert f"{page} {words[self.real(deed.whom, page)]}" in said

    @rule(minutes=st.sampled_from([20, 45, 150]))
    def pass_time(self, minutes):
        self.now += 60 * minutes
        self.deeds = [deed for deed in self.deeds if not deed.until or deed.until > self.now]
        with self.database.write() as connection, self.browser.session_transaction() as session:
            session["token"] = issue_token(connection, Purpose.SESSION, "technician")

    @invariant()
    def the_gate_does_as_promised(self):
        assert self.everything() == {each: promised(self.deeds, *each) for each in EVERYWHERE}

    @invariant()
    def nobody_waits_for_an_allowed_page(self):
        self.browser.get("/requests?version=")
        with self.database.read() as connection:
            for asked in waiting_requests(connection):
                assert self.real(asked.client, asked.address.removeprefix("https://")) != "allowed"


TestAdmin = Admin.TestCase
TestAdmin.settings = settings(settings.get_profile("seeded"), max_examples=12, stateful_step_count=30)
