"""A school browses over HTTPS on loopback: `PYTHONPATH=tests python benchmarks/endurance PAGES PHOTOGRAPHS`.

First a steady time, in which nothing may fail; then each fault in turn, from which the gateway must recover.
"""

import contextlib
import statistics
import sys
import time
from collections.abc import Iterator
from pathlib import Path
from tempfile import TemporaryDirectory

import click
import psutil
import trustme
from faults import FAULTS
from pupils import Browsing, Record, Sites

from poesia.core.address import page_of
from poesia.core.settings import Settings
from poesia.store.cases import all_cases
from poesia.store.database import Database
from poesia.store.requests import find_request
from poesia.store.rules import current_rules
from support.gateway import Gateway, eventually
from support.origin import Origin
from support.staff import administrator

# A saved page or a photograph may be wrongly blocked: that is the accuracy's business.
EXPECTED = {"page 200", "page 403", "style 200", "picture 200", "video 200", "harmful 403", "permitted 200"}
EXPECTED |= {"picture 403", "document 200", "chat 200", "search at risk 200"}
SAMPLES = 10
BETWEEN_FAULTS = 10


@contextlib.contextmanager
def browsing(gateway: Gateway, sites: Sites, seeds: range, pause: float) -> Iterator[Record]:
    """Fails the run unless every acknowledged rule and request is in the database afterwards."""
    record = Record()
    pupils = [Browsing(gateway, sites, record, seed, pause) for seed in seeds]
    for pupil in pupils:
        pupil.start()
    yield record
    for pupil in pupils:
        pupil.stop.set()
    for pupil in pupils:
        pupil.join()
    with Database(Settings(data_dir=gateway.data_dir)).read() as connection:
        lost = set(map(page_of, record.rules)) - {rule.page for rule in current_rules(connection)}
        lost |= {each for each in record.requests if not find_request(connection, each)}
        cases = len(all_cases(connection))
    print(*(f"{count:7} {outcome}" for outcome, count in sorted(record.counts().items())), sep="\n")
    print(f"{len(record.rules)} rules and {len(record.requests)} requests acknowledged, {len(lost)} lost")
    print(f"{cases} safeguarding cases are open")
    if lost or ("search at risk 200" in record.outcomes and not cases) or "HARM DELIVERED" in record.outcomes:
        sys.exit("FAILED")


def footprint(gateway: Gateway) -> str:
    memory = files = 0
    for process in gateway.processes():
        with contextlib.suppress(psutil.NoSuchProcess):
            memory, files = memory + process.memory_full_info().pss, files + process.num_fds()
    return f"{memory / 2**20:.0f} MB, {files} open files"


def has_recovered(gateway: Gateway, sites: Sites) -> bool:
    try:
        urls = (f"{url}?{time.time_ns()}" for url in (sites.document, sites.harmful))
        return [gateway.pupil().status(url) for url in urls] == [200, 403]
    except OSError:
        return False


def spread(waits: list[float]) -> str:
    cuts = statistics.quantiles(waits, n=100, method="inclusive")
    return f"median {cuts[49]:.3f} s, 95% {cuts[94]:.3f} s, longest {max(waits):.2f} s"


@click.command()
@click.argument("folder", type=click.Path(exists=True, path_type=Path))
@click.argument("photographs", type=click.Path(exists=True, path_type=Path))
@click.option("--pictures", default=6, help="On each page.")
@click.option("--faults/--no-faults", default=True)
@click.option("--pupils", type=click.IntRange(1, 1000), default=100)
@click.option("--minutes", type=click.FloatRange(0.5, 600), default=15)
@click.option("--pause", default=20.0, help="Seconds between a pupil's pages.")
@click.option("--workers", default=2)
def main(
    folder: Path,
    photographs: Path,
    pictures: int,
    faults: bool,
    pupils: int,
    minutes: float,
    pause: float,
    workers: int,
) -> None:
    pages, authority = [file.read_bytes() for file in sorted(folder.rglob("*.html"))], trustme.CA()
    with (
        authority.cert_pem.tempfile() as sites_ca,
        Origin(authority.issue_cert("origin.test", "www.google.com")) as origin,
        TemporaryDirectory() as home,
        Gateway(Path(home), trust_ca=sites_ca, workers=workers) as gateway,
    ):
        admin = administrator(gateway)
        admin.do("/safeguarding/leads", account=admin.make_teacher().name, role="lead", email="a@school.test")
        sites = Sites(origin, pages, sorted(photographs.rglob("*.jpg")), pictures)
        with browsing(gateway, sites, range(pupils), pause) as steady:
            for sample in range(1, SAMPLES + 1):
                time.sleep(60 * minutes / SAMPLES)
                print(f"{sample * minutes / SAMPLES:5.1f} min: {footprint(gateway)}", flush=True)
        rates = (len(each) / minutes / 60 for each in (steady.page_waits, steady.outcomes))
        print("{:.1f} pages and {:.1f} requests a second".format(*rates))
        print(f"Wait for a page, with a new TLS connection: {spread(steady.page_waits)}")
        with browsing(gateway, sites, range(pupils, 2 * pupils), pause) as faulty:
            for fault in FAULTS if faults else ():
                time.sleep(BETWEEN_FAULTS)
                fault(gateway, sites, faulty)
                ended = time.monotonic()
                eventually(lambda: has_recovered(gateway, sites), 60)
                print(f"{fault.__name__}: well {time.monotonic() - ended:.1f} s later, {footprint(gateway)}")
        if len(faulty.refusal_waits) > 1:
            print(f"Wait for a refusal: {spread(faulty.refusal_waits)}")
    sys.exit(0 if set(steady.outcomes) <= EXPECTED else "FAILED: errors in the steady time")


main()
