import pytest

from poesia.core.content import Kind
from poesia.core.errors import Unreadable
from poesia.core.messages import Reply

JPEG, TIFF, ZIP = (start + bytes(100) for start in (b"\xff\xd8\xff\xe0", b"II*\0", b"PK\3\4"))


@pytest.mark.parametrize(
    ("body", "media_type", "kind"),
    [(JPEG, "text/html", Kind.PICTURE), (ZIP, "text/html", None), (TIFF, "image/x-canon-cr2", Kind.PICTURE)],
    ids=["picture", "archive", "TIFF as a raw file"],
)
def test_a_binary_attachment_is_read_if_a_page_could_show_it(body, media_type, kind):
    assert Reply(200, {"content-type": media_type, "content-disposition": "attachment"}).kind(body) is kind


@pytest.mark.parametrize("coding", ["aws-chunked", "UTF-8"])
def test_a_meaningless_coding_does_not_make_a_picture_unreadable(coding):
    reply = Reply(200, {"content-type": "image/jpeg", "content-encoding": coding})
    assert reply.content("", Kind.PICTURE, JPEG).body == JPEG
    with pytest.raises(Unreadable):
        reply.content("", Kind.PICTURE, ZIP)
