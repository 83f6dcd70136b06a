"""Spreadsheets as people save them, and what they would change."""

import csv
import io
from dataclasses import replace

import openpyxl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.enrolment import changes_for, new_group
from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.core.school import Group
from poesia.webadmin.roster import heading_line, meanings_for, merit, read_roster
from poesia.webadmin.sheets import MOST_ROWS, read_sheet


def roster(data, default_group=None, encoding=""):
    sheet = read_sheet(data, merit, encoding)
    headings = next((row.cells for row in sheet.rows if row.line == heading_line(sheet)), [])
    return read_roster(sheet, heading_line(sheet), meanings_for(headings), default_group)


def people(*arguments, **options):
    found = roster(*arguments, **options)
    assert found.ignored == []
    return found.people


def pupil(clients, group, name="", **fields):
    return Person(name, group, tuple(clients.split()), **fields)


def workbook(*rows):
    book = openpyxl.Workbook()
    book.active.append(["Read me first"])
    sheet = book.create_sheet("Pupils")
    for row in rows:
        sheet.append(row)
    sheet.cell(len(rows), 1).number_format = "0000"
    book.save(file := io.BytesIO())
    return file.getvalue()


@pytest.mark.parametrize(
    "data",
    [
        "name,user,group\nZoé,Z01,3ºB".encode(),
        "sep=;\r\nClasse;Prénom;Nom d'utilisateur;Âge\r\n3ºB;Zoé;z01;9\r\n;;;\r\n".encode("cp1252"),
        "Pupils, 2026\n\nUser name\tName\tClass\n'z01\t Zoé \t3ºB\n".encode("utf-16"),
        "user,name,group\rz01,Zoe\u0301,3ºB\ruser,name,group\rz01,Zoé,3ºb".encode("utf-8-sig"),
        workbook(["Pupils"], [], ["Login", "Student Name", "Year group"], ["z01", "Zoé", "3ºB"]),
    ],
    ids=["UTF-8", "Windows", "UTF-16", "twice", "workbook"],
)
def test_as_spreadsheets_save_it(data):
    assert people(data) == [pupil("z01", "3ºB", "Zoé")]


def test_a_workbooks_numbers_are_read_as_they_are_shown():
    assert people(workbook(["user", "class"], [42, 5.0])) == [pupil("0042", "5")]


@pytest.mark.parametrize(
    ("headings", "cells"),
    [
        ("Student Name", "Ana Gil"),
        ("Forename;Surname", "Ana;Gil"),
        ("Legal Surname;Legal Forename;Preferred Forename", "Gil;Ana;Annie"),
        ("Nom de famille;Prénom", "Gil;Ana"),
        ("Nombre y apellidos", "Ana Gil"),
        ("Cognome;Nome", "Gil;Ana"),
        ("Name;Surname", "Ana;Gil"),
        ("Full name;Surname;Parent's name", "Ana Gil;Gil;Eva"),
        ("Nom de l'élève", "Ana Gil"),
    ],
)
def test_names_under_the_usual_headings(headings, cells):
    assert people(f"user;{headings}\nz01;{cells}".encode()) == [pupil("z01", None, "Ana Gil")]


def test_valid_utf_8_is_never_taken_for_anything_else():
    names = ["Ana Gil"] * 30 + ["王伟", "李娜", "José"]
    data = "user,name\n" + "".join(f"p{number},{name}\n" for number, name in enumerate(names))
    assert [each.name for each in people(data.encode())] == names


def test_an_encoding_can_be_chosen():
    data = "user,name\nz01,Zoé Muñoz".encode("mac_roman")
    assert people(data, encoding="mac_roman")[0].name == "Zoé Muñoz"
    with pytest.raises(PoesiaError, match="not in that encoding"):
        people(data, encoding="utf_8")


def test_a_row_may_give_a_sign_in_and_a_device_and_leave_out_its_group():
    data = b"first name,surname,user,Laptop IP,e-mail\nA,B,0042,10.0.0.5,a@school.test\nA,B,0042,10.0.0.6,"
    assert people(data, "4A") == [pupil("0042 a@school.test 10.0.0.5 10.0.0.6", "4A", "A B")]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "empty"),
        (b"PK\x03\x04", "neither a CSV file"),
        (b"\xd0\xcf\x11\xe0 an old workbook", "neither a CSV file"),
        (b'user,group\nz01,"A\nz02,B\n', "Line 2: A quotation mark"),
        (b'user,group\nz01,"A\nz02,B"\n', "Line 2: A quotation mark"),
        (b'user,group,notes\nz01,A,"x\nz02,B,y\n', "Line 2: A quotation mark"),
        (b'user,group,notes\nz01,A,"x\nz02,B,"y"\nz03,B,z', "Line 2: A quotation mark"),
        (b"user\n" + b"p\n" * MOST_ROWS, str(MOST_ROWS)),
    ],
    ids=range(8),
)
def test_a_file_that_cannot_be_understood_names_the_cause(data, cause):
    with pytest.raises(PoesiaError, match=cause):
        roster(data)


@pytest.mark.parametrize(
    ("data", "lines", "cause"),
    [
        ("ip,group\n10.0.0.1,A\n10.0.0.300,A", [3], "“10.0.0.300”"),
        ("ip,group\n192168100101,A", [2], "“192168100101”"),
        ("user,group\nz01,A\nz01,B", [2, 3], "z01 is in two groups"),
        ("user,name\nz01,Ana\nz02,Bo\nZ01,Cy", [2, 4], "z01 is given to two pupils"),
        ("user,name\nz01,Ana\nSCHOOL\\z01,Cy", [2, 3], "z01 is given to two pupils"),
        ("user,ip\nz01,10.0.0.1\nz02,10.0.0.1", [2, 3], "10.0.0.1 is given to two pupils"),
        ("name,user,group\nDoe, Z,z01,A", [2], "more cells"),
        ("user,group\n#N/A,A\n-,A", [2, 3], "Give a sign-in"),
        ("user,group\n1.23457E+11,A", [2], "“1.23457E+11”"),
        ("user\nz01\nClass 5B\nz02", [3, 4], "title"),
        ("user,name\nz01,Z\n1º ESO,\nuser,name\nz02,Y", [3, 5], "title"),
    ],
)
def test_a_line_with_a_mistake_is_ignored_with_its_cause(data, lines, cause):
    ignored = roster(data.encode(), "5A").ignored
    assert [line for line, why in ignored if cause in why] == [line for line, _ in ignored] == lines


@pytest.mark.parametrize(
    ("headings", "cells", "group"),
    [
        ("Curso;Grupo", "1º Primaria;A", "1º Primaria A"),
        ("Grupo;Curso", "A;4º ESO", "4º ESO A"),
        ("Classe;Sezione", "1;B", "1 B"),
        ("Year;Section", "5;A", "5 A"),
        ("Year;Class;Section", "5;5A;A", "5A"),
        ("Curso;Grupo", "2026/27;1A", "1A"),
        ("Curso;Grupo", "1;", "chosen"),
        ("Curso", "1", "chosen"),
        ("Sezione", "A", "chosen"),
    ],
)
def test_a_year_and_a_section_make_one_group(headings, cells, group):
    assert people(f"Usuario;{headings}\nz01;{cells}".encode(), "chosen") == [pupil("z01", group)]


@pytest.mark.parametrize("delimiter", ",;")
def test_an_ignored_cell_may_have_several_lines(delimiter):
    rows = [("address", "user", "group"), ("1 High St\nLeeds, UK; LS1", "z01", "A"), ("", "z02", "B")]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    assert people(file.getvalue().encode()) == [pupil("z01", "A"), pupil("z02", "B")]


def test_a_sign_in_may_have_a_space_and_a_device_needs_none():
    assert people(b"user\nAda King", "5A") == [Person("", "5A", ("ada king",))]
    assert people(b"user,ip\n-,10.0.0.5", "5A") == [pupil("10.0.0.5", "5A")]


ANA = pupil("10.0.0.5 p01", "5A", "Ana Gil", id=1)


@pytest.mark.parametrize(
    ("row", "after", "taken"),
    [
        (pupil("p01", "5B"), replace(ANA, group="5B"), {}),
        (pupil("p01", None, "Ana Gil Paz"), replace(ANA, name="Ana Gil Paz"), {}),
        (pupil("10.0.0.5", None, "Anna Gil"), replace(ANA, name="Anna Gil"), {}),
        (pupil("10.0.0.6", "5A", "Ana Gil"), replace(ANA, clients=("10.0.0.5", "10.0.0.6", "p01")), {}),
        (pupil("10.0.0.5", "5A", "Eva Gil"), None, {"10.0.0.5": "Ana Gil"}),
        (pupil("10.0.0.5 p02", "5A"), None, {"10.0.0.5": "Ana Gil"}),
        (pupil("p01", "5A", "Bo Li"), None, {"p01": "Ana Gil"}),
        (pupil("p02", "5A", "Ana Gil"), None, {}),
    ],
)
def test_a_row_is_a_known_pupil_or_a_new_one(row, after, taken):
    assert changes_for([row], {1: ANA}) == [(after and ANA, after or row, taken)]
    assert changes_for([row], {1: replace(after or row, id=1)}) == []


def test_two_pupils_may_swap_laptops():
    bo = pupil("10.0.0.6 p02", "5A", "Bo Li", id=2)
    changes = changes_for([pupil("p01 10.0.0.6", None), pupil("p02 10.0.0.5", None)], {1: ANA, 2: bo})
    assert [change.after.clients for change in changes] == [("10.0.0.6", "p01"), ("10.0.0.5", "p02")]


def test_a_new_group_is_as_strict_as_the_youngest():
    groups = {"": Group(costs={"hate": 0}, safe_search=False), "1A": Group("1A", "primary", youtube="strict")}
    assert new_group("1AA", groups, "secondary") == replace(groups["1A"], name="1AA")


words = st.from_regex(r"""[A-Zé]([a-zñçèü,;"'] ?){0,8}[a-zà]""", fullmatch=True)


@given(
    st.lists(st.tuples(words, words), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter, encoding, quoting):
    rows = [(f"p{number}", *row) for number, row in enumerate(rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows([("User", "Class", "Name"), *rows])
    assert people(file.getvalue().encode(encoding)) == [pupil(*row) for row in rows]


@given(st.sampled_from([b"user,group\n", b"PK\x03\x04", b""]), st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(start, data):
    try:
        found = roster(start + data).people
    except PoesiaError as error:
        assert str(error)
    else:
        assert all(each.clients and "".join((each.name, *each.clients)).isprintable() for each in found)
