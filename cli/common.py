"""What several commands check and record in the same way."""

import getpass
from collections.abc import Mapping

from poesia.core.errors import PoesiaError
from poesia.core.school import Group


def named_group(name: str, groups: Mapping[str, Group]) -> Group:
    if name not in groups:
        known = ", ".join(filter(None, groups)) or "none"
        raise PoesiaError(f"There is no group {name!r}. The groups are: {known}")
    return groups[name]


def shell_author() -> str:
    return f"{getpass.getuser()} (shell)"
