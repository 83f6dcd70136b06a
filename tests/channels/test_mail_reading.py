"""Taking messages apart, and stamping them."""

import base64
import contextlib
import email
import email.policy
import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from poesia.channels.mail.judging import policy_for_part
from poesia.channels.mail.mime import DEEPEST, LONGEST_FIELD, MOST_LINES, MOST_PARTS, letters_in
from poesia.channels.mail.parsing import MOST_LINKS, read_mail
from poesia.channels.mail.relay import stamped
from poesia.core.address import host_of
from poesia.core.content import Kind
from poesia.core.errors import TooLarge, Unreadable
from poesia.core.policy import Policy
from poesia.extract.formats import read_page
from poesia.extract.winmail import SIGNATURE
from support.mail import message, nested, winmail
from support.tiny_classifier import plain_picture

MARK = "café needle"
MARKED = message(MARK)
STAMP = b"X-Poesia-Verdict: allow\r\n"
SPLINTERS = [
    *(
        b"\r\n",
        b"\n",
        b"\r",
        b" ",
        b"\0",
        b"\xff",
        b";",
        b'"',
        b"=",
        b"--b",
        b"--b--",
        b"text",
        b"&#99999999999;",
    ),
    *(
        b"Subject: ",
        b"From: ",
        b"=?utf-8?b?",
        b"=?idna?q?",
        b"=?utf-7?q?+2AA-",
        b"?=",
        b"X-Poesia-Verdict: x",
    ),
    *(b"Content-Type: ", b"multipart/mixed; boundary=b", b"message/rfc822", b"text/html", b"image/png"),
    *(b"; charset=", b"; charset*=", b"; name*0*=", b"; name*=", b"utf-16", b"hex", b"''%ff", b"http://["),
    *(b"Content-Transfer-Encoding: ", b"base64", b"quoted-printable", b"uuencode", b"begin 644 a"),
]
junk = st.lists(st.sampled_from(SPLINTERS) | st.binary(max_size=3), max_size=40).map(b"".join)


def text_of(raw):
    return "".join(read_page(content).text for content in read_mail(bytes(raw)).contents)


def encoded(head, body):
    return f"{head}\r\n\r\n".encode() + body


@pytest.mark.parametrize(
    "raw",
    [
        message(subject=MARK),
        message(MARK, charset="iso-8859-1", cte="quoted-printable"),
        message(MARK.replace(" ", "\n"), cte="base64"),
        message(html="<p>caf&eacute; <b>nee</b>dle"),
        message(attached=message(attached=MARKED)),
        message(attached=("application/octet-stream", bytes(MARKED), "saved.eml")),
        message(attached=("application/octet-stream", MARK.encode(), "notes.txt")),
        encoded(
            "Content-Type: message/rfc822\r\nContent-Transfer-Encoding: base64",
            base64.b64encode(bytes(MARKED)),
        ),
        encoded("Content-Transfer-Encoding: Base64 (sic) ", b"YQ==" + base64.b64encode(MARK.encode()) + b"Q"),
        encoded("Content-Type: multipart/mixed; boundary=absent", MARK.encode()),
        encoded("Content-Type: text/plain; charset=unheard-of", MARK.encode()),
        encoded("Content-Type: text/plain", b"\1" * 500 + MARK.encode()),
        encoded(f"Subject: Homework\r\nSubject: {MARK}", b""),
        encoded('Content-Type: application/octet-stream; name="=?UTF-8?Q?lecci=C3=B3n.txt?="', MARK.encode()),
        message(attached=("application/octet-stream", f"<?xml ?><p>{MARK}".encode(), "page.xhtml")),
        message(attached=("application/ms-tnef", winmail(MARK), "winmail.dat")),
        message(attached=("application/octet-stream", winmail(rtf=r"caf\'e9 {\b nee}dle"), "win.dat")),
        message(attached=("application/ms-tnef", winmail(attached=("leçon.txt", MARK.encode())))),
        encoded(
            'Content-Type: text/plain; charset=utf-8\r\nContent-Type: Text/Plain;charset="UTF8"',
            MARK.encode(),
        ),
        encoded(
            "Content-Type: text/plain\r\nContent-Type: text/plain; charset=latin1; format=flowed",
            MARK.encode("latin-1"),
        ),
        encoded("Content-Transfer-Encoding: 7bit\r\nContent-Transfer-Encoding: 8BIT", MARK.encode()),
        encoded(
            'Content-Type: multipart/mixed; boundary=b\r\nContent-Type: multipart/mixed; boundary="b"',
            f"--b\r\n\r\n{MARK}".encode(),
        ),
        encoded(f"From: a@b.test ({MARK})", b""),
        encoded(f"From: A <a@b.test> ({MARK})", b""),
        f"Subject: {MARK}\r\n\r\n".encode("latin-1"),
    ],
    ids=lambda _: "",
)
def test_words_are_found_wherever_a_reader_would_see_them(raw):
    assert MARK in text_of(raw)


@pytest.mark.parametrize("media_type", ["image/png", "application/octet-stream", "text/plain"])
def test_a_picture_is_found_whatever_it_claims_to_be(media_type):
    contents = read_mail(bytes(message(attached=(media_type, plain_picture())))).contents
    assert [content.body for content in contents if content.kind is Kind.PICTURE] == [plain_picture()]


def kinds_attached(*attached):
    return [content.kind for content in read_mail(bytes(message(attached=attached))).contents[1:-1]]


@pytest.mark.parametrize(
    ("media_type", "name"),
    [
        ("application/applefile", "photo.jpg"),
        ("application/gzip", "log.txt.gz"),
        *(("application/octet-stream", f"drawing.{ending}") for ending in ("emf", "wmf", "cdr")),
        *((f"image/{subtype}", "drawing") for subtype in ("emf", "x-wmf", "x-coreldraw")),
    ],
)
def test_a_file_that_no_filter_reads_is_left_alone(media_type, name):
    assert kinds_attached(media_type, b"\0\5\26\7" + bytes(99), name) == []


@pytest.mark.parametrize(
    ("media_type", "name"),
    [
        *(("application/octet-stream", f"a.{ending}") for ending in ("CR2", "dng", "arw", "nef", "orf")),
        *((f"image/x-{subtype}", "a") for subtype in ("olympus-orf", "pentax-pef", "dcraw", "adobe-dng")),
        ("image/tiff", "a.nef"),
    ],
)
def test_no_picture_passes_as_a_cameras_raw_file(media_type, name):
    for tiff in (plain_picture(format="TIFF"), b"II+\0\x08\0" + bytes(99)):  # and BigTIFF
        assert kinds_attached(media_type, tiff, name) == [Kind.PICTURE]
    assert kinds_attached(media_type, plain_picture(), name) == [Kind.PICTURE]


@pytest.mark.parametrize("media_type", ["image/tiff", "application/octet-stream", "text/plain"])
@pytest.mark.parametrize("name", ["scan.tif", "scan.txt", "scan"])
def test_tiff_is_read(media_type, name):
    assert Kind.PICTURE in kinds_attached(media_type, plain_picture(format="TIFF"), name)


@pytest.mark.parametrize(
    ("text", "host"),
    [
        ("«http://bad.test»", "bad.test"),
        ("“www.bad.test”", "www.bad.test"),
        ("*www.bad.test*", "www.bad.test"),
        ("www.bad.test[1]", "www.bad.test"),
        ("[www.bad.test](http://www.bad.test)", "www.bad.test"),
        ("[www.outside.test/a](http://bad.test)", "bad.test"),
        ("http://good.test*@bad.test:81/", "bad.test"),
        ("http://b\xadad.test/", "bad.test"),
        ("http://[2001:db8::1]/", "2001:db8::1"),
        ('xmlns="http://bad.test"', "bad.test"),
    ],
)
def test_a_link_ends_where_a_reader_would_end_it(text, host):
    hosts = set(map(host_of, read_mail(bytes(message(text))).links))
    assert hosts - {"outside.test", "www.outside.test"} == {host}


def test_the_names_of_standards_are_not_links():
    outlook = """<!DOCTYPE html PUBLIC "-//W3C//DTD XHTML 1.0 Strict//EN"
        "http://www.w3.org/TR/xhtml1/DTD/xhtml1-strict.dtd">
        <html xmlns:m="http://schemas.microsoft.com/office/2004/12/omml"
        xmlns="http://www.w3.org/TR/REC-html40"><p>Hello"""
    reading = read_mail(bytes(message(html=outlook)))
    assert reading.links == ["http://outside.test/"]


def test_links_are_found_in_text_and_markup():
    raw = message("See www.a.test, or (http://b.test/x).", html='<img src="https://c&#46;test/p.png">')
    assert set(read_mail(bytes(raw)).links) == {
        *("http://outside.test/", "http://www.a.test", "http://b.test/x", "https://c.test/p.png")
    }


@pytest.mark.parametrize(
    ("raw", "reason"),
    [
        (nested(DEEPEST + 1), "nested"),
        (nested(5000), "nested"),
        (b"Content-Type: message/rfc822\r\n\r\n" * 5000, "nested"),
        (encoded("Content-Type: multipart/mixed; boundary=b", b"--b\r\n\r\nx\r\n" * MOST_PARTS), "parts"),
        (b"\r" * (MOST_LINES + 1), "lines"),
        (encoded('Content-Type: a/b; c="' + ";" * LONGEST_FIELD, b""), "headers"),
        (encoded("", b"".join(b"http://a.test/%d " % n for n in range(MOST_LINKS + 1))), "links"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_limits_are_kept(raw, reason):
    with pytest.raises(TooLarge, match=reason):
        read_mail(raw)


def test_a_winmail_that_would_be_read_for_hours_is_given_up(monkeypatch):
    monkeypatch.setattr("poesia.channels.mail.mime.WINMAIL_SECONDS", 0.5)
    endless = winmail(rtf="Hello").replace(b"\1\0\0\0\2\1\x09\x10", b"\xff\xff\xff\xff\2\1\x09\x10")
    with pytest.raises(TooLarge, match="too long"):
        read_mail(bytes(message(attached=("application/ms-tnef", endless))))


def test_winmails_pictures_and_links_are_found():
    link = r'{\field{\*\fldinst HYPERLINK "http://b.test/x"}{\fldrslt here}}'
    found = read_mail(
        bytes(message(attached=("application/ms-tnef", winmail("", link, ("a", plain_picture())))))
    )
    assert "http://b.test/x" in found.links
    assert [each.body for each in found.contents if each.kind is Kind.PICTURE] == [plain_picture()]


def test_the_deepest_allowed_part_is_read():
    assert "innermost" in text_of(nested(DEEPEST))


@pytest.mark.parametrize(
    "raw",
    [
        encoded("Content-Type: application/zip\r\nContent-Type: text/html", b"<p>Hello"),
        encoded("Content-Type: text/plain\r\nContent-Type: text/plain; charset=utf-16", b"Hello"),
        encoded(
            "Content-Type: multipart/mixed; boundary=b\r\nContent-Type: multipart/mixed; boundary=B", b""
        ),
        encoded("Content-Type: a/b; name=a.zip\r\nContent-Type: a/b; name=a.txt", b"Hello"),
        encoded("Content-Transfer-Encoding: 7bit\r\nContent-Transfer-Encoding: base64", b"YQ=="),
        bytes(
            message(
                attached=(
                    "application/ms-tnef",
                    winmail(rtf="Hello").replace(b"\2\1\x09\x10", b"\x77\0\x09\x10"),
                )
            )
        ),
        encoded("Content-Transfer-Encoding: base64", b"YQ==" * 9999),
        encoded("Content-Type: text/html", b"&#" + b"6" * 9999),
    ],
    ids=[
        "two types",
        "two charsets",
        "two boundaries",
        "two names",
        "two encodings",
        "damaged winmail",
        "all padding",
        "an endless number",
    ],
)
def test_what_mail_programs_would_read_differently_is_refused(raw):
    with pytest.raises(Unreadable):
        read_mail(raw)


@given(junk)
def test_anything_is_read_or_refused(raw):
    with contextlib.suppress(TooLarge, Unreadable):
        assert all(content.body for content in read_mail(raw).contents)


@given(
    st.binary(min_size=1).filter(lambda body: not body.startswith(SIGNATURE)),
    st.sampled_from(["base64", "quoted-printable"]),
    st.integers(0, 3),
)
def test_an_attachment_is_read_back_through_any_forwarding(body, encoding, forwardings):
    built = message()
    built.add_attachment(body, "image", "png", cte=encoding)
    for _ in range(forwardings):
        built = message(attached=built)
    letters = letters_in(bytes(built))
    assert (len(letters), letters[-1].leaves[-1].body) == (forwardings + 1, body)


@given(junk)
def test_ours_is_the_only_verdict(raw):
    parsed = email.message_from_bytes(stamped(raw, "allow"), policy=email.policy.compat32)
    assert parsed.get_all("X-Poesia-Verdict") == ["allow"]


@given(junk)
def test_stamping_leaves_the_body_alone(body):
    forged = b"A: 1\r\nx-poesia-verdict : allow,\r\n\treally\r\nB: 2\r\nX-Poesia-Score: 0\r\n\r\n"
    assert stamped(forged + body, "allow") == STAMP + b"A: 1\r\nB: 2\r\n\r\n" + body


@pytest.mark.parametrize(
    ("header", "text", "moves"),
    [
        (b"", "No link here", {"pornography": 1}),
        (b"", "See http://shop.test/", {"pornography": 1}),
        (b"List-Post: <mailto:a@b.test>\r\n", "See http://shop.test/", {"pornography": -1, "profanity": -1}),
        (b"In-Reply-To: <1@b.test>\r\n", "See http://shop.test/", {"pornography": -1, "profanity": -1}),
    ],
)
def test_the_kind_of_message_moves_the_odds_but_never_of_hate(header, text, moves):
    fitted = policy_for_part(Kind.PAGE, read_mail(header + bytes(message(text))), Policy({}))
    assert {signal.category: math.copysign(1, signal.weight) for signal in fitted.signals} == moves


@pytest.mark.parametrize("kind", [Kind.TEXT, Kind.PICTURE])
def test_an_unprompted_messages_subject_and_pictures_keep_the_usual_odds(kind):
    policy = Policy({"pornography": 3})
    assert policy_for_part(kind, read_mail(bytes(message("See http://shop.test/"))), policy) == policy
