"""How quick the admin is in a large school: `python benchmarks/admin.py [PUPILS [BLOCKS]]`.

Each pupil has a sign-in and a device. There are 80 groups, a rule for each pupil, 2,000 denied sites, 20
running lessons and 300 waiting requests. A page's figure is the median CPU time of five loads.
"""

import asyncio
import html
import io
import random
import re
import statistics
import sys
import tempfile
import time
from pathlib import Path

import trustme

from poesia.core.messages import Visit
from poesia.core.rule import Action, Rule
from poesia.core.school import Client
from poesia.core.settings import Settings
from poesia.core.verdict import Ground, Quote, Verdict
from poesia.engine.gate import open_gate
from poesia.store.accounts import Account, Purpose, issue_token, save_account
from poesia.store.blocks import find_block, log_block, pack_verdict
from poesia.store.database import Database
from poesia.store.requests import ask, waiting_requests
from poesia.store.rules import add_rules
from poesia.store.schema import block_counts, blocks
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services

PUPILS, BLOCKS = map(int, [*sys.argv[1:], *("2000", "1000000")[len(sys.argv) - 1 :]])
DAYS = 30
GROUPS = [f"G{number}" for number in range(80)]
KINDS = {"rule": 600, "profanity": 250, "pornography": 100, "violence": 49, "hate": 1}
PARTICULAR = """
/blocks?kind=hate /blocks?group=group:G1&kind=rule /blocks?client=p1&kind=rule /blocks?client=pupil+19
/blocks?client=pupil /why/REF1 /pupils?q=pupil+19 /pupils/1 /pupils/records?whose=p1
/pupils/records/export?whose=p1 /groups/edit?group=G1 /sites?q=pupil+19 /requests?version=
""".split()


def fill(connection):
    chance, start = random.Random(0), time.time() - DAYS * 86400
    verdict = pack_verdict(Verdict(Action.BLOCK, passages=(Quote("word " * 60, "hate", 0.9),)))
    common = {"address": "https://a.test/page", "ground": "content", "verdict": verdict}
    for batch in range(0, BLOCKS, 10_000):
        kinds = chance.choices(list(KINDS), list(KINDS.values()), k=10_000)
        rows = [
            common
            | {"reference": f"REF{number}", "time": start + number * DAYS * 86400 / BLOCKS, "category": kind}
            | {"client": f"p{number % PUPILS}", "person": number % PUPILS + 1, "group": group_of(number)}
            for number, kind in enumerate(kinds, batch)
        ]
        connection.execute(blocks.insert(), rows)
    days = [time.strftime("%F", time.gmtime(start + 86400 * day)) for day in range(DAYS)]
    for group in GROUPS:
        counts = [{"day": day, "group": group, "kind": kind, "blocks": 83} for day in days for kind in KINDS]
        connection.execute(block_counts.insert(), counts)
    own = (Rule(Action.ALLOW, "video.test", f"/{n}", group=group_of(n), person=n + 1) for n in range(2000))
    add_rules(connection, list(own))
    for number in range(300):
        url, denied = f"https://s{number % 60}.test/{number}", Verdict(Action.BLOCK, Ground.RULE)
        reference = log_block(connection, f"p{number}", group_of(number), url, denied)
        ask(connection, find_block(connection, reference), url, "For my project")


def group_of(number):
    return GROUPS[number % PUPILS % len(GROUPS)]


def timed(name, send, *arguments, times=1, **options):
    spent = []
    for _ in range(times):
        start = time.process_time()
        reply = send(*arguments, **options)
        spent.append(time.process_time() - start)
    if reply.status_code != 403:
        size = len(reply.data) // 1000
        print(
            f"{1000 * statistics.median(spent):7.0f} ms  {size:5} KB  {reply.status_code}  {name}", flush=True
        )
    return reply


def import_pupils(client):
    rows = (f"Pupil {n},p{n},10.1.{n // 250}.{n % 250 + 1},{group_of(n)}\n" for n in range(PUPILS))
    file = io.BytesIO(f"name,user,ip,group\n{''.join(rows)}".encode())
    preview = timed("preview an import", client.post, "/pupils/import", data={"file": (file, "a.csv")}).text
    hidden = re.findall(r'type="hidden" name="(\w+)" value="([^"]*)"', preview)
    fields = {name: html.unescape(value) for name, value in hidden if name in ("packed", "seal")}
    timed("import", client.post, "/pupils/import/apply", data=fields)


def change(client, database):
    def post(name, path, /, **fields):
        timed(name, client.post, path, data=fields)

    post("deny 2,000 sites", "/sites", sites="\n".join(f"s{n}.test" for n in range(2000)), who="everyone")
    for group in GROUPS[:19]:
        client.post("/lesson", data={"sites": "exam.test", "group": group})
    post("start a lesson", "/lesson", sites="exam.test", group=GROUPS[19])
    post("allow a site", "/sites", sites="s1.test", who="group:G1", action="allow")
    post("deny a site that 2,000 permissions name", "/sites", sites="video.test", who="everyone")
    with database.read() as connection:
        reference = waiting_requests(connection)[-1].reference
    post("answer a request", "/requests", references=reference, answer="allowed")
    post("move a pupil", "/pupils", client="p1999", group="G2")
    post("rename a group", "/groups/edit?group=G79", name="Renamed")
    post("erase a pupil", "/pupils/records/erase", whose="p1998", sure="on", has_left="on")


def measure(services):
    app = admin_app(services)
    app.config["WTF_CSRF_ENABLED"] = False
    routes = (each.rule for each in app.url_map.iter_rules() if "GET" in each.methods and not each.arguments)
    pages = sorted(each for each in routes if not re.search("export|records|openid|look-up|accounts/", each))
    for account in (Account("technician", True), Account("teacher", False, tuple(GROUPS[:8]))):
        client = app.test_client()
        with services.database.write() as connection, client.session_transaction() as session:
            save_account(connection, account)
            session["token"] = issue_token(connection, Purpose.SESSION, account.name)
        if account.is_administrator:
            import_pupils(client)
            with services.database.write() as connection:
                fill(connection)
            change(client, services.database)
            timed("export the log", client.get, "/blocks/export")
        for path in (*pages, *PARTICULAR):
            timed(f"{account.name} {path}", client.get, path, times=5)
    for url in ("https://a.test/", "https://video.test/5"):
        visit, start = Visit(Client("10.1.0.30", "p29"), url), time.process_time()
        for _ in range(1000):
            services.gate.screen(visit, is_new=True)
        print(f"{time.process_time() - start:7.2f} ms  the gate's rules, lists and address for {url}")


async def main(settings):
    database = Database.open(settings)
    settings.ca_certificate.parent.mkdir()
    trustme.CA().cert_pem.write_to_path(settings.ca_certificate)
    async with open_gate(settings, database) as gate:
        await asyncio.to_thread(measure, Services(settings, database, gate, "key"))


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        asyncio.run(main(Settings(data_dir=Path(folder))))
