"""Who a listed pupil is taken to be. A wrong match shows one child's records under another's name."""

from dataclasses import replace

import pytest

from poesia.core.enrolment import changes_for
from poesia.core.people import Person


def is_same(stored, row):
    [change] = changes_for([row], {1: replace(stored, id=1)})
    return change.before is not None


@pytest.mark.parametrize("client", ["jsmith", "10.0.0.5", "parent@home.test"])
@pytest.mark.parametrize(
    ("stored", "listed", "same"),
    [
        ("John Smith", "Jane Smith", False),
        ("Ana Fernández Rodríguez", "Eva Fernández Rodríguez", False),
        ("Maria de Luca", "Paolo de Rosa", False),
        ("Desk 11", "Desk 12", False),
        ("Desk 1", "Desk 11", False),
        ("Ana Gil", "GIL PAZ, Ana", True),
        ("Ana Gil", "Anna Gil", True),
        ("J. Smith", "John Smith", True),
        ("Anne-Marie O'Neil", "Anne Marie ONeil", True),
        ("", "John Smith", True),
    ],
)
def test_a_shared_surname_does_not_make_two_children_one(client, stored, listed, same):
    assert is_same(Person(stored, "5A", (client,)), Person(listed, "5B", (client,))) is same


def test_a_parents_address_does_not_join_two_sign_ins():
    assert not is_same(
        Person("Ana Gil", "5A", ("p01", "gil@home.test")), Person("", "1A", ("p02", "gil@home.test"))
    )


def test_a_reissued_account_brings_neither_the_records_nor_the_group_of_its_last_owner():
    leaver = Person("John Smith", "Sixth form", ("jsmith",), "old", 1)
    [change] = changes_for([Person("Jane Smith", None, ("jsmith",), "new")], {1: leaver})
    assert (change.before, change.after.group) == (None, None)


def test_the_directory_may_know_a_listed_pupil_by_another_first_name():
    assert is_same(Person("Bob Smith", "5A", ("p01",)), Person("Robert Smith", None, ("p01",), "id"))
