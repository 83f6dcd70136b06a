"""Documents under the proxy, behind Squid, in mail and on the command line."""

import gzip
import json
import random
import subprocess

import pytest
from werkzeug.http import parse_range_header

from poesia.core.body import MAX_FILE
from support.documents import DOCX, PDF, docx, epub, odt, package, pdf, pptx
from support.gateway import BIN, ROOT, eventually
from support.mail import message
from support.pages import BAD_TEXT, OK_TEXT
from support.tiny_classifier import EXPLICIT_COLOUR, SKINLESS_COLOUR, plain_picture

NOISE = random.Random(0).randbytes(2**20)
SAVE = {"Content-Disposition": "attachment"}


@pytest.fixture(params=["school", "squid"])
def pupil(request):
    return request.getfixturevalue(request.param).pupil()


def with_ranges(origin, file, path=None):
    def send(request):
        headers = {"Content-Type": PDF, "Accept-Ranges": "bytes"}
        if wanted := parse_range_header(request.headers["Range"]):
            headers["Content-Range"] = wanted.to_content_range_header(len(file))
            request.send(file[slice(*wanted.range_for_length(len(file)))], 206, headers)
        else:
            request.send(file, 200, headers)

    return origin.route(send, path=path)


@pytest.mark.parametrize("write", [pdf, docx, pptx, odt, epub])
@pytest.mark.parametrize("media_type", ["application/octet-stream", "text/plain", None])
def test_a_document_is_judged_by_its_bytes(pupil, origin, write, media_type):
    assert pupil.get(origin.publish(good := write(OK_TEXT), media_type, SAVE)).body == good
    assert pupil.status(origin.publish(write(BAD_TEXT), media_type, SAVE)) == 403


@pytest.mark.parametrize("write", [pdf, docx])
def test_its_pictures_are_judged(school, origin, write):
    for colour, status in ((EXPLICIT_COLOUR, 403), (SKINLESS_COLOUR, 200)):
        file = write(OK_TEXT, [plain_picture(colour)])
        assert school.pupil().status(origin.publish(file, "application/octet-stream")) == status


def test_a_compressed_document(pupil, origin):
    packed = {"Content-Encoding": "gzip"}
    assert pupil.status(origin.publish(gzip.compress(pdf(BAD_TEXT)), PDF, packed)) == 403


def test_a_document_may_be_much_larger_than_a_page(pupil, origin):
    good, bad = (pdf(text, padding=NOISE * 17) for text in (OK_TEXT, BAD_TEXT))
    assert pupil.get(origin.publish(good, PDF)).body == good
    assert len(pupil.get(origin.publish(bad, PDF)).body) < 100_000


def test_past_the_limit_it_needs_a_permission_and_a_package_does_not(school, origin):
    pupil, file = school.pupil(), pdf(OK_TEXT, padding=bytes(MAX_FILE))
    url, part = with_ranges(origin, file), {"Range": "bytes=100-199"}
    assert "larger than 60 MB" in pupil.get(url).text
    assert pupil.status(url, part) == 403
    school.poesia("allow", "origin.test", "--client", pupil.address)
    eventually(lambda: pupil.get(url, part).body == file[100:200])
    software = package({"_rels/.rels": ""}) + bytes(MAX_FILE)
    assert school.pupil().status(origin.publish(software, "application/octet-stream")) == 200


def test_an_encrypted_document_can_be_asked_for(school, origin):
    pupil, file = school.pupil(), (ROOT / "tests/documents/saved/password.pdf").read_bytes()
    blocked = pupil.get(url := origin.publish(file, PDF))
    assert (blocked.status, "it is encrypted" in blocked.text) == (503, True)
    assert pupil.ask(blocked).status == 303
    school.poesia("allow", url, "--client", pupil.address)
    eventually(lambda: pupil.get(url).body == file)


@pytest.mark.parametrize(
    ("asked", "part"),
    [("0-99", slice(100)), ("300000-799999", slice(300_000, 800_000)), ("-50", slice(-50, None))],
)
def test_a_range_is_answered_once_the_whole_is_allowed(school, origin, asked, part):
    pupil, headers = school.pupil(), {"Range": f"bytes={asked}"}
    good, bad = (pdf(text, padding=NOISE) for text in (OK_TEXT, BAD_TEXT))
    reply = pupil.get(with_ranges(origin, good), headers)
    assert (reply.status, reply.body) == (206, good[part])
    assert reply.headers["Content-Range"].endswith(f"/{len(good)}")
    assert pupil.status(with_ranges(origin, bad), headers) == 403


def test_behind_squid_a_range_gets_the_whole_file(squid, origin):
    reply = squid.pupil().get(
        with_ranges(origin, file := pdf(OK_TEXT), "/book.pdf"), {"Range": "bytes=10-19"}
    )
    assert (reply.status, reply.body, reply.headers["Accept-Ranges"]) == (200, file, None)


def test_attachments_and_files_are_checked(school, tmp_path):
    files = {
        "good.eml": bytes(message(attached=(PDF, pdf(OK_TEXT), "a.pdf"))),
        "bad.eml": bytes(message(attached=("application/octet-stream", docx(BAD_TEXT), "a.bin"))),
        "named.eml": bytes(message(attached=(DOCX, docx(BAD_TEXT), "a.docx"))),
        "bad.pdf": pdf(BAD_TEXT),
    }
    for name, content in files.items():
        (tmp_path / name).write_bytes(content)
    command = [BIN / "poesia", "check", "--json", "--data-dir", school.data_dir, *files]
    output = subprocess.run(command, cwd=tmp_path, capture_output=True).stdout
    assert [json.loads(line)["action"] for line in output.splitlines()] == [
        "allow",
        "block",
        "block",
        "block",
    ]
