"""git through the gateway, against its own server program behind a site on loopback."""

import email
import os
import random
import subprocess

import pytest

from support.needs import program

# More than git will send in one piece, so the push is chunked.
NOISE = random.Random(0).randbytes(3 * 2**20)


def body_of(request):
    if request.headers["Transfer-Encoding"] != "chunked":
        return request.rfile.read(int(request.headers["Content-Length"] or 0))
    body = b""
    while size := int(request.rfile.readline(), 16):
        body += request.rfile.read(size + 2)[:-2]
    request.rfile.readline()
    return body


def serve_repository(site, folder):
    """Gives its address."""

    def respond(request):
        path, _, query = request.path.partition("?")
        variables = {
            "PATH": os.environ["PATH"],
            "GIT_PROJECT_ROOT": str(folder.parent),
            "GIT_HTTP_EXPORT_ALL": "1",
            "REMOTE_USER": "pupil",
            "REQUEST_METHOD": request.command,
            "PATH_INFO": path,
            "QUERY_STRING": query,
            "CONTENT_TYPE": request.headers.get("Content-Type", ""),
            "HTTP_CONTENT_ENCODING": request.headers.get("Content-Encoding", ""),
            "GIT_PROTOCOL": request.headers.get("Git-Protocol", ""),
        }
        output = subprocess.check_output(["git", "http-backend"], input=body_of(request), env=variables)
        head, _, body = output.partition(b"\r\n\r\n")
        request.start(200, {**email.message_from_bytes(head), "Transfer-Encoding": "chunked"})
        for start in range(0, len(body), 8192):
            request.chunk(body[start : start + 8192])
        request.chunk(b"")

    for path in ("info/refs", "git-upload-pack", "git-receive-pack"):
        site.route(respond, path=f"/{folder.name}/{path}")
    return f"{site.url}/{folder.name}"


@pytest.mark.parametrize("protocol", [0, 2])
def test_push_clone_and_pull(run, site, tmp_path, protocol):
    def git(*arguments):
        settings = (f"protocol.version={protocol}", "user.name=Pupil", "user.email=pupil@school.test")
        return run(program("git"), *(f for each in settings for f in ("-c", each)), *arguments)

    def push(name, content):
        (tmp_path / "mine" / name).write_bytes(content)
        git("-C", "mine", "add", name)
        git("-C", "mine", "commit", "-m", f"Add {name}")
        git("-C", "mine", "push", "origin", "HEAD:main")

    git("init", "--bare", "--initial-branch=main", "project.git")
    url = serve_repository(site, tmp_path / "project.git")
    git("clone", url, "mine")
    push("data.bin", NOISE)
    assert any(request.headers["Transfer-Encoding"] == "chunked" for request in site.seen)
    git("clone", url, "theirs")
    assert (tmp_path / "theirs/data.bin").read_bytes() == NOISE
    push("notes.txt", b"Leaves are green.")
    git("-C", "theirs", "pull")
    assert (tmp_path / "theirs/notes.txt").read_bytes() == b"Leaves are green."
