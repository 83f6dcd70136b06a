"""How quick the admin is with a million logged blocks and 20,000 members: `python benchmarks/admin.py`."""

import asyncio
import io
import random
import tempfile
import threading
import time
from pathlib import Path
from types import SimpleNamespace

import trustme

from poesia.core.rule import Action
from poesia.core.school import Group
from poesia.core.settings import Settings
from poesia.core.verdict import Quote, Verdict
from poesia.engine.live_school import LiveSchool
from poesia.store.accounts import Account, Purpose, issue_token, save_account
from poesia.store.blocks import pack_verdict
from poesia.store.database import Database
from poesia.store.groups import save_group
from poesia.store.schema import block_counts, blocks
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services

BLOCKS, PUPILS, DAYS = 1_000_000, 20_000, 30
GROUPS = [f"G{number}" for number in range(40)]
KINDS = {"rule": 600, "profanity": 250, "pornography": 100, "violence": 49, "hate": 1}
PAGES = """
/ /blocks /blocks?kind=hate /blocks?group=group:G1&kind=rule /blocks?group=group:G1&kind=gambling
/blocks?client=p1&kind=rule /why/REF500000 /pupils /pupils/records?whose=p1 /blocks/export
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
            | {"client": f"p{number % PUPILS}", "group": GROUPS[number % len(GROUPS)]}
            for number, kind in enumerate(kinds, batch)
        ]
        connection.execute(blocks.insert(), rows)
    days = [time.strftime("%F", time.gmtime(start + 86400 * day)) for day in range(DAYS)]
    for group in GROUPS:
        save_group(connection, Group(group))
        counts = [{"day": day, "group": group, "kind": kind, "blocks": 167} for day in days for kind in KINDS]
        connection.execute(block_counts.insert(), counts)


def timed(name, send, *arguments, **options):
    start = time.process_time()
    status = send(*arguments, **options).status_code
    print(f"{1000 * (time.process_time() - start):7.0f} ms of CPU  {status}  {name}")


def main(settings):
    database, loop = Database.open(settings), asyncio.new_event_loop()
    threading.Thread(target=loop.run_forever, daemon=True).start()
    settings.ca_certificate.parent.mkdir()
    trustme.CA().cert_pem.write_to_path(settings.ca_certificate)
    with database.write() as connection:
        fill(connection)
    app = admin_app(Services(settings, database, SimpleNamespace(school=LiveSchool(database)), "key", loop))
    app.config["WTF_CSRF_ENABLED"] = False
    roster = "name,user,group\n" + "".join(
        f"Pupil {n},p{n},{GROUPS[n % len(GROUPS)]}\n" for n in range(PUPILS)
    )
    for account in (Account("technician", True), Account("teacher", False, tuple(GROUPS[:8]))):
        client = app.test_client()
        with database.write() as connection, client.session_transaction() as session:
            save_account(connection, account)
            session["token"] = issue_token(connection, Purpose.SESSION, account.name)
        if account.is_administrator:
            timed(
                "import", client.post, "/pupils/import", data={"file": (io.BytesIO(roster.encode()), "a.csv")}
            )
            for count in (1, 2000):
                sites = "\n".join(f"s{number}.test" for number in range(count))
                timed(f"deny {count}", client.post, "/sites", data={"sites": sites, "who": "everyone"})
        for path in PAGES:
            client.get(path)  # compiles its template
            timed(f"{account.name} {path}", client.get, path)


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as folder:
        main(Settings(data_dir=Path(folder)))
