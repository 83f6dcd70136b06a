import csv
import io

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.core.errors import PoesiaError
from poesia.core.people import Person
from poesia.webadmin.roster import MOST_MEMBERS, read_roster


def Member(client, group, name=""):
    return Person(name, group, (client,))


ZOE = Member("z01", "3ºB", "Zoé")


@pytest.mark.parametrize(
    "data",
    [
        "name,user,group\nZoé,Z01,3ºB".encode(),
        "sep=;\r\nClasse;Prénom;Nom d'utilisateur;Âge\r\n3ºB;Zoé;z01;9\r\n;;;\r\n".encode("cp1252"),
        "Pupils, 2026\n\nUser name\tName\tClass\n'z01\t Zoé \t3ºB\n".encode("utf-16"),
        "user,name,group\rz01,Zoe\u0301,3ºB\ruser,name,group\rz01,Zoé,3ºb".encode("utf-8-sig"),
    ],
)
def test_as_spreadsheets_save_it(data):
    assert read_roster(data) == [ZOE]


def test_a_row_may_give_a_sign_in_and_a_device_and_leave_out_its_group():
    assert read_roster(b"first name,surname,user,ip\nA,B,0042,10.0.0.5", "4A") == [
        Person("A B", "4A", ("0042", "10.0.0.5"))
    ]


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b"", "No column is headed"),
        (b"z01,3B\n", "No column is headed"),
        (b"PK\x03\x04", "not a CSV file"),
        (b"user,group\n", "from 1 to"),
        (b"user\nz01", "no column “group”"),
        (b"user,login,group\na,b,c", "same meaning"),
        (b"ip,group\n10.0.0.1,A\n10.0.0.300,A", "Line 3: “10.0.0.300”"),
        (b"ip,group\n192168100101,A", "Line 2: “192168100101”"),
        (b"user,group\nz01,A\nz01,B", "Line 3: z01 is in two groups"),
        (b"name,user,group\nDoe, Z,z01,A", "Line 2: It has more cells"),
        (b'user,group\nz01,"A\nz02,B\n', "Line 3"),
        (b'user,group\nz01,"A\nz02,B"\n', "Line 3: A quotation mark"),
        (b'user,group,notes\nz01,A,"x\nz02,B,y\n', "Line 3: A quotation mark"),
        (b'user,group,notes\nz01,A,"x\nz02,B,"y"\nz03,B,z', "Line 3: A quotation mark"),
        (b"user,group\n#N/A,A", "Line 2: Give a sign-in"),
        (b"user,group\n-,A", "Line 2: Give a sign-in"),
        (b"user,curso\nz01,1", "no column “group”"),
        (b"user,group\nz01,", "Line 2: It has no group"),
        (b"user,group\n1.23457E+11,A", "Line 2: “1.23457E+11”"),
    ],
)
def test_a_file_that_cannot_be_understood_names_the_cause(data, cause):
    with pytest.raises(PoesiaError) as refusal:
        read_roster(data)
    assert cause in str(refusal.value)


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
    assert read_roster(f"Usuario;{headings}\nz01;{cells}".encode(), "chosen") == [Member("z01", group)]


@pytest.mark.parametrize("delimiter", ",;")
def test_an_ignored_cell_may_have_several_lines(delimiter):
    rows = [("address", "user", "group"), ("1 High St\nLeeds, UK; LS1", "z01", "A"), ("", "z02", "B")]
    csv.writer(file := io.StringIO(), delimiter=delimiter).writerows(rows)
    assert read_roster(file.getvalue().encode()) == [Member("z01", "A"), Member("z02", "B")]


@pytest.mark.parametrize("data", ["user\nz01\nClass 5B\nz02", "user,name\nz01,Z\n1º ESO,\nuser,name\nz02,Y"])
def test_a_later_title_is_no_pupil(data):
    with pytest.raises(PoesiaError, match=r"Line 3: .* looks like a title"):
        read_roster(data.encode(), "5A")


def test_a_sign_in_may_have_a_space_and_a_device_needs_none():
    assert read_roster(b"user\nAda King", "5A") == [Member("ada king", "5A")]
    assert read_roster(b"user,ip\n-,10.0.0.5", "5A") == [Member("10.0.0.5", "5A")]


def test_the_stated_limit():
    with pytest.raises(PoesiaError, match=str(MOST_MEMBERS)):
        read_roster(b"user,group\n" + b"".join(b"p%d,A\n" % number for number in range(MOST_MEMBERS + 1)))


words = st.from_regex(r"""[A-Zé]([a-zñçèü,;"'] ?){0,8}[a-zà]""", fullmatch=True)


@given(
    st.lists(st.tuples(words, words), min_size=1, max_size=8),
    st.sampled_from(",;\t"),
    st.sampled_from(["utf-8", "utf-8-sig", "utf-16", "cp1252"]),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL]),
)
def test_what_a_spreadsheet_writes_is_read_back(rows, delimiter, encoding, quoting):
    members = [Member(f"p{number}", *row) for number, row in enumerate(rows)]
    file = io.StringIO()
    csv.writer(file, delimiter=delimiter, quoting=quoting).writerows(
        [("User", "Class", "Name"), *((m.clients[0], m.group, m.name) for m in members)]
    )
    assert read_roster(file.getvalue().encode(encoding)) == members


@given(st.binary(max_size=60))
def test_any_bytes_are_read_or_refused(data):
    try:
        members = read_roster(b"user,group\n" + data)
    except PoesiaError as error:
        assert str(error)
    else:
        assert all(
            member.clients and "".join((member.name, *member.clients)).isprintable() for member in members
        )
