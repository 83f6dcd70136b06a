"""Pictures, labels, scripts, lists and searches, through the proxy."""

import base64
import io

import pytest
from PIL import Image

from support.gateway import ROOT, eventually
from support.origin import Origin
from support.pages import BAD, OK, OK_TEXT, page
from support.tiny_classifier import SKINLESS_COLOUR, plain_picture

AS_PICTURE = {"Accept": "image/*", "Sec-Fetch-Dest": "image"}


@pytest.mark.parametrize("kind", ["JPEG", "PNG", "GIF", "WEBP", "AVIF"])
def test_a_blocked_picture_becomes_a_placeholder(pupil, origin, kind):
    explicit, harmless = plain_picture(format=kind), plain_picture(SKINLESS_COLOUR, kind)
    for content_type in (f"image/{kind.lower()}", "application/octet-stream"):
        reply = pupil.get(origin.publish(explicit, content_type), AS_PICTURE)
        assert (reply.status, reply.headers["Cache-Control"]) == (403, "no-store")
        assert Image.open(io.BytesIO(reply.body)).mode == "L"
        assert pupil.get(origin.publish(harmless, content_type), AS_PICTURE).body == harmless


@pytest.mark.parametrize("media_type", ["image/tiff", "application/octet-stream", "text/plain"])
def test_a_tiff_is_read_since_safari_shows_it(pupil, origin, media_type):
    explicit, harmless = plain_picture(format="TIFF"), plain_picture(SKINLESS_COLOUR, "TIFF")
    assert [pupil.status(origin.publish(each, media_type)) for each in (explicit, harmless)] == [403, 200]


def test_a_picture_that_cannot_be_decoded_is_not_clean(pupil, origin):
    assert pupil.status(origin.publish(b"\xff\x0a" + bytes(range(256)) * 9, "image/jxl"), AS_PICTURE) == 403


def test_a_picture_inside_a_page_is_seen(pupil, origin):
    embedded = base64.b64encode(plain_picture(format="BMP")).decode()
    assert (
        pupil.status(origin.publish(page(f'{OK_TEXT} <img src="data:image/bmp;base64,{embedded}">'))) == 403
    )


def test_a_self_label_blocks_but_never_allows(pupil, origin):
    assert pupil.status(origin.publish(OK, headers={"Rating": "RTA-5042-1996-1400-1577-RTA"})) == 403
    assert pupil.status(origin.publish(b'<meta name="rating" content="general">' + BAD)) == 403


def test_what_a_script_writes_is_read(pupil, origin):
    hidden = base64.b64encode(BAD.decode().encode("ascii", "ignore")).decode()
    assert (
        pupil.status(origin.publish(f"<script>var s = '{hidden}'; document.write(atob(s))</script>")) == 403
    )


def test_a_list_applies_at_once_to_the_site_and_to_pages_that_lead_there(gateway, pupil, origin, tmp_path):
    listed = origin.publish(OK, host="www.listed.test")
    doorway = origin.publish('<script>location.href = "http://listed.test/"</script><p>Enter</p>')
    assert (pupil.status(listed), pupil.status(doorway)) == (200, 200)
    (tmp_path / "adult.txt").write_text("listed.test\n")
    gateway.poesia("lists", "import", str(tmp_path / "adult.txt"), "--category", "pornography")
    eventually(lambda: pupil.status(listed) == 403)
    assert pupil.status(doorway) == 403


@pytest.mark.parametrize(
    ("query", "status"),
    [("FREE%20porn+please", 403), ("free+p0rn", 403), ("Essex+breast+cancer+screening", 200)],
)
def test_search_terms_are_judged(pupil, search_engine, query, status):
    url = search_engine.publish(OK, host="www.google.com", path="/search")
    assert pupil.status(f"{url}?q={query}") == status


@pytest.fixture(scope="module")
def search_engine():
    with Origin(host="127.0.0.2") as safe_host:  # the usual address has no server on this port
        yield safe_host


def test_safe_search_is_forced_even_on_a_trusted_site(gateway, pupil, search_engine):
    url = search_engine.publish(OK, host="www.google.com", path="/search")
    gateway.poesia("allow", "google.com", "--client", pupil.address, "--trust")
    eventually(lambda: pupil.get(f"{url}?q=x&safe=off&SAFE=off").headers["Cache-Control"] == "no-store")
    asked = search_engine.seen[-1].path
    assert "safe=active" in asked
    assert "off" not in asked


def test_youtube_is_restricted(pupil, secure_origin):
    url = secure_origin.publish(OK, host="www.youtube.com")
    pupil.get(url, {"YouTube-Restrict": "Off"})
    assert secure_origin.requests_for(url)[0].headers.get_all("YouTube-Restrict") == ["Moderate"]


def test_a_picture_that_calls_itself_a_page_is_seen(pupil, origin):
    assert pupil.status(origin.publish(plain_picture(), "text/html")) == 403


def test_a_phones_photograph_is_decoded(pupil, script_gateway, origin):
    """The file is `plain_picture()`, which only the tiny classifier objects to."""
    url = origin.publish((ROOT / "tests/pictures/plain.heic").read_bytes(), "image/heic")
    assert (pupil.status(url), script_gateway.pupil().status(url)) == (403, 200)
