"""Mail addresses as people type them."""

import re
from email.headerregistry import Address
from email.utils import parseaddr

ADDRESS = re.compile(
    r"[\w!#$%&'*+/=^`{|}~-]+(\.[\w!#$%&'*+/=^`{|}~-]+)*@[a-z\d-]+(\.[a-z\d-]+)*", re.A | re.I
)
LONGEST = 254


def mail_address(text: str) -> Address | None:
    """Either `a@b` or `Name <a@b>`. None unless it is exactly one address, in ASCII."""
    name, address = parseaddr(text)
    is_whole = text.strip() == address or text.strip().endswith(f"<{address}>")
    is_usable = is_whole and ADDRESS.fullmatch(address) and len(text) <= LONGEST and name.isprintable()
    return Address(name, addr_spec=address) if is_usable else None
