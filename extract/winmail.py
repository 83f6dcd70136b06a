"""Outlook's winmail.dat (TNEF), rewritten as an ordinary message.

The parser believes the counts in the file, and would loop for hours on a damaged one. So it runs as a process
of its own, which can be ended.
"""

import logging
import re
import resource
import subprocess
import sys
from email.message import EmailMessage
from typing import Any

from poesia.core.errors import TooLarge, Unreadable

SIGNATURE = b"\x78\x9f\x3e\x22"
MOST_MEMORY = 2**30
RTF_LINK = re.compile(r"""https?://[^\s"'<>{}\\]+""")


def as_message(winmail: bytes, seconds: float) -> bytes:
    command = [sys.executable, "-P", "-m", __name__]
    try:
        return subprocess.run(command, input=winmail, capture_output=True, timeout=seconds, check=True).stdout
    except subprocess.TimeoutExpired as error:
        raise TooLarge("its winmail.dat takes too long to read") from error
    except subprocess.CalledProcessError as error:
        raise Unreadable("its winmail.dat is damaged") from error


def _rewritten(tnef: Any) -> EmailMessage:
    from striprtf.striprtf import rtf_to_text

    message, properties = EmailMessage(), [*tnef.msgprops, *tnef.mapiprops]
    subjects = (_text(each.data) for each in properties if each.name_str in ("Subject", "MAPI_SUBJECT"))
    message["Subject"] = " ".join(next(subjects, "").split())
    bodies = [(tnef.body, "plain"), (tnef.htmlbody, "html")]
    if rtf := _text(tnef.rtfbody or b""):
        paragraphs = rtf_to_text(rtf, errors="replace").splitlines() + RTF_LINK.findall(rtf)
        bodies.append(("\n\n".join(paragraphs), "plain"))
    for body, subtype in bodies:
        if body:
            message.add_attachment(
                _text(body).encode(errors="replace"), "text", subtype, params={"charset": "utf-8"}
            )
    for each in tnef.attachments:
        message.add_attachment(each.data, "application", "octet-stream", filename=_name_of(each))
    return message


def _name_of(attachment: Any) -> str:
    try:
        name = attachment.long_filename()
    except UnicodeDecodeError as error:  # the parser takes a short name for UTF-8
        name = error.object
    return " ".join(_text(name).split())[-100:]


def _text(value: str | bytes) -> str:
    return (value if isinstance(value, str) else value.decode("cp1252", "replace")).replace("\0", "")


class _Strict(logging.Handler):
    """The parser logs a property that it cannot read, and skips the rest, which may hold the body."""

    def emit(self, record: logging.LogRecord) -> None:
        sys.exit(1)


if __name__ == "__main__":
    from tnefparse import TNEF

    resource.setrlimit(resource.RLIMIT_AS, (MOST_MEMORY, MOST_MEMORY))
    logging.getLogger("tnefparse").addHandler(_Strict(logging.ERROR))
    sys.stdout.buffer.write(bytes(_rewritten(TNEF(sys.stdin.buffer.read(), do_checksum=False))))
