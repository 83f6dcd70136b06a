"""What several commands check and record in the same way."""

import getpass
from collections.abc import Mapping

from poesia.core.address import is_ip
from poesia.core.errors import PoesiaError
from poesia.core.people import Who, client_name
from poesia.core.rule import FROM_THE_SHELL
from poesia.core.school import Client, Group, School


def named_group(name: str, groups: Mapping[str, Group]) -> Group:
    if name not in groups:
        known = ", ".join(filter(None, groups)) or "none"
        raise PoesiaError(f"There is no group {name!r}. The groups are: {known}")
    return groups[name]


def named_pupil(text: str, school: School) -> Who:
    """An address names the device, whoever holds it. A sign-in need not be anybody's yet."""
    if is_ip(client := client_name(text)) or not client:
        return client
    signed_in = school.person_of(Client(user=client))
    found = [signed_in] if signed_in else school.people_named(text)
    if len(found) > 1:
        raise PoesiaError(f"{len(found)} pupils are called {text!r}. Give a sign-in or a device's address")
    return found[0].id if found else Client(user=client).name


def shell_author() -> str:
    return getpass.getuser() + FROM_THE_SHELL
