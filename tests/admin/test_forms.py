"""Bad input gets a clear error and loses nothing; users' text stays text."""

import csv
import html
import io
from ipaddress import IPv4Address

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError
from poesia.webadmin.admin.groups import read_ranges
from poesia.webadmin.downloads import spreadsheet
from support.pages import BAD
from support.staff import NAME, ask, message

MARKUP = "=1+1<i>'\"&x"
RULE = {"sites": "kept.test", "who": "everyone", "action": "block"}


@pytest.mark.parametrize(
    ("path", "fields", "cause", "kept"),
    [
        ("/sites", RULE | {"sites": "the maths site"}, "No address was found", "the maths site"),
        ("/sites", RULE | {"sites": "*", "action": "allow"}, "No address was found", "*</textarea>"),
        ("/sites", RULE | {"who": "client", "client": "10.0.0.300"}, "10.0.0.300", "kept.test"),
        ("/sites", RULE | {"who": "client"}, "Pick a pupil", "kept.test"),
        ("/sites", RULE | {"who": "client", "client": "Nobody Known"}, "Nobody is known", "kept.test"),
        ("/adults", {"client": "Nobody Known"}, "Nobody is known", "Nobody Known"),
        ("/pupils", {"client": "p77", "group": "5 AA"}, "no group “5 AA”", "p77"),
        ("/sites", RULE | {"who": "group:gone"}, "Choose who", "kept.test"),
        ("/sites", RULE | {"length": "schedule", "start": "09:00", "end": "10:00"}, "one day", "kept.test"),
        ("/sites", RULE | {"length": "schedule", "days": "0", "start": "9"}, "09:00", "kept.test"),
        ("/groups/new", {"name": "Lab", "networks": "10.1.0.0/24 10.2.0"}, "10.2.0", "10.1.0.0/24 10.2.0"),
        ("/groups/new", {"name": " ", "networks": "10.9.0.0/24"}, "Give a name", "10.9.0.0/24"),
        ("/groups/new", {"name": "x" * 101}, "longer than 100", "x" * 101),
        ("/accounts", {"name": NAME.upper()}, "not in use", NAME.upper()),
        ("/why", {"address": "file:///lesson", "group": ""}, "No address was found", "file:///lesson"),
        ("/decryption", {"sites": "*.test"}, "too many sites", "*.test"),
        ("/decryption", {"sites": "co.uk"}, "too many sites", "co.uk"),
        ("/decryption", {"sites": "poesia.internal"}, "gateway itself", "poesia.internal"),
        ("/pupils/import", {}, "Choose a file", ""),
    ],
)
def test_a_mistake_is_named_and_the_form_comes_back_filled(admin, path, fields, cause, kept):
    reply = admin.post(path, **fields)
    assert (reply.status, cause in message(reply)) == (400, True), message(reply)
    assert kept in reply.text.partition("<form")[2]


def test_a_range_belongs_to_one_group(admin, pupil):
    first = admin.make_group(pupil)
    assert first in message(admin.post("/groups/new", name="Second", networks=pupil.address))


def test_text_stays_text_in_every_page_and_spreadsheet(admin, pupil, origin):
    admin.do("/groups/new", name=MARKUP)
    admin.do("/pupils", client=pupil.address, name=MARKUP, group=MARKUP)
    teacher = admin.make_teacher(MARKUP)
    reference = ask(pupil, origin.publish(BAD) + "?<i>", MARKUP)
    teacher.do("/sites", sites="text.test", who=f"group:{MARKUP}", action="block")
    pages = [
        "/",
        "/sites",
        "/lesson",
        "/why",
        f"/why/{reference}",
        "/blocks",
        "/groups",
        "/pupils",
        "/accounts",
    ]
    for path in [*pages, "/decisions", f"/pupils/records?whose={pupil.address}"]:
        page = admin.get(path).text
        assert "<i>" not in page and MARKUP in html.unescape(page), path
    for path in ("/blocks/export", "/decisions/export"):
        cells = {cell for row in csv.reader(io.StringIO(admin.get(path).text)) for cell in row}
        assert MARKUP not in cells and f"'{MARKUP}" in cells


@given(st.text(st.sampled_from('=+-@a1 ;,"\t\r\n')), st.sampled_from(",;\t"))
def test_no_cell_is_a_formula_whatever_the_readers_delimiter(text, delimiter):
    saved = spreadsheet("a.csv", ["a", "b"], [[text, text]]).get_data().decode("utf-8-sig")
    cells = [cell for row in csv.reader(io.StringIO(saved, newline=""), delimiter=delimiter) for cell in row]
    assert not any(cell.lstrip().startswith(tuple("=+-@")) for cell in cells)


@given(st.integers(0, 2**32 - 301), st.integers(0, 300), st.sampled_from(["-", " - ", "–"]))
def test_a_range_holds_its_addresses_and_no_others(first, more, dash):
    ranges = read_ranges(f"{IPv4Address(first)}{dash}{IPv4Address(first + more)}")
    assert [int(address) for each in ranges for address in each] == list(range(first, first + more + 1))


@given(st.text(st.sampled_from("019af.:/- ,\n")))
def test_any_text_is_ranges_or_is_refused(text):
    try:
        ranges = read_ranges(text)
    except PoesiaError as error:
        assert "is not a range" in str(error)
    else:
        assert read_ranges(" ".join(map(str, ranges))) == ranges
