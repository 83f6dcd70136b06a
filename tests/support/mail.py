"""Messages for the tests."""

import struct
from email.message import EmailMessage
from email.policy import SMTP

from compressed_rtf import compress

from support.pages import OK_TEXT


def message(text=OK_TEXT, subject="Homework", html=None, attached=None, **options):
    """`attached` is another message, or a file's media type and bytes."""
    built = EmailMessage(SMTP)
    built["From"], built["To"], built["Subject"] = (
        "A Sender <someone@outside.test>",
        "class@school.test",
        subject,
    )
    built.set_content(text, **options)
    if html:
        built.add_alternative(html, subtype="html")
    if isinstance(attached, EmailMessage):
        built.add_attachment(attached)
    elif attached:
        media_type, body, *name = attached
        built.add_attachment(body, *media_type.split("/"), filename=name[0] if name else None)
    return built


def winmail(text="", rtf="", attached=None):
    """As Outlook packs a body, in plain text or RTF, and a file's name and bytes."""

    def attribute(level, name, kind, value):
        return (
            struct.pack("<BHHI", level, name, kind, len(value))
            + value
            + struct.pack("<H", sum(value) % 2**16)
        )

    packed = b"\x78\x9f\x3e\x22\1\0" + attribute(1, 0x9007, 6, struct.pack("<II", 1252, 0))
    packed += attribute(1, 0x800C, 2, text.encode("cp1252") + b"\0")
    if rtf:
        body = compress(rb"{\rtf1\ansi " + rtf.encode("cp1252") + b"}")
        packed += attribute(
            1, 0x9003, 6, struct.pack("<IHHII", 1, 0x102, 0x1009, 1, len(body)) + body + bytes(-len(body) % 4)
        )
    if attached:
        name, body = attached
        packed += attribute(2, 0x9002, 6, bytes(14)) + attribute(2, 0x8010, 1, name.encode("cp1252") + b"\0")
        packed += attribute(2, 0x800F, 6, body)
    return packed


def nested(depth):
    opening = "".join(
        f"Content-Type: multipart/mixed; boundary=b{n}x\r\n\r\n--b{n}x\r\n" for n in range(depth)
    )
    return f"Subject: Dolls\r\n{opening}\r\nThe innermost one.\r\n".encode()
