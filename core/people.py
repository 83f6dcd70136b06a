"""People, and the sign-ins and devices by which the gateway knows them."""

import ipaddress
import re
import unicodedata
from dataclasses import dataclass

from poesia.core.address import canonical_host, is_ip
from poesia.core.errors import PoesiaError

# Whom a rule or a record is about: a person's id, or else a sign-in or a device's address.
type Who = int | str


@dataclass(frozen=True)
class Person:
    """A pupil. One with no sign-in may also be a shared device, such as "Desk 1"."""

    name: str = ""
    group: str | None = None  # None leaves the group to the device's address
    clients: tuple[str, ...] = ()  # sign-ins, mail addresses and devices' addresses
    directory_id: str | None = None  # their entry in the school's directory, if they came from it
    id: int = 0  # 0 until saved

    @property
    def sign_ins(self) -> list[str]:
        return [client for client in self.clients if not is_ip(client)]

    @property
    def devices(self) -> list[str]:
        return [client for client in self.clients if is_ip(client)]

    @property
    def label(self) -> str:
        return self.name or next(iter(self.sign_ins + self.devices), f"#{self.id}")


def bare_name(sign_in: str) -> str:
    r"""Without its domain: `school\p01` and `p01@school.test` are both `p01`."""
    return sign_in.rpartition("\\")[2].partition("@")[0] or sign_in


def client_name(text: str) -> str:
    """A device's address or a sign-in name, spelt as the gateway will see it."""
    text = text.strip()
    if text.isdecimal() or not re.fullmatch(r"[\d./]+|.*:.*", text):  # pupils do sign in by number
        return text.casefold()
    try:
        return canonical_host(str(ipaddress.ip_address(text)))
    except ValueError as error:
        raise PoesiaError(f"{text!r} is not the address of one device") from error


def folded(text: str) -> str:
    """Without case or accents, for finding a name however it was typed."""
    letters = unicodedata.normalize("NFKD", " ".join(text.casefold().split()))
    return letters if letters.isascii() else "".join(c for c in letters if not unicodedata.combining(c))
