"""pip and npm install through the gateway, from an index on loopback."""

import base64
import gzip
import hashlib
import io
import json
import random
import sys
import tarfile
import zipfile

import pytest

from support.needs import program

NOISE = random.Random(0).randbytes(2**20)
SIZES = pytest.mark.parametrize("size", [10_000, 25 * 2**20], ids=["small", "25 MB"])


def history(size):
    """Old releases, each with its number and about 5 KB of the usual facts, that come to `size` as JSON."""
    number = 0
    while size > 0:
        parts = {f"leaves-part-{part}": f"^{part}.{number}.0" for part in range(140)}
        facts = {
            "description": f"Counts the leaves of a tree. This is release {number} of the library.",
            "gitHead": hashlib.sha1(b"%d" % number).hexdigest(),
            "devDependencies": parts,
        }
        yield f"0.{number}.0", facts
        size, number = size - len(json.dumps(facts)), number + 1


def wheel():
    packed = io.BytesIO()
    with zipfile.ZipFile(packed, "w") as archive:
        archive.writestr("leaves/__init__.py", "COUNT = 42")
        archive.writestr("leaves/data.bin", NOISE)
        for name, text in {
            "METADATA": "Metadata-Version: 2.1\nName: leaves\nVersion: 1.0.0\n",
            "WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            "RECORD": "",
        }.items():
            archive.writestr(f"leaves-1.0.0.dist-info/{name}", text)
    return packed.getvalue()


def tarball():
    packed = io.BytesIO()
    files = {
        "package.json": b'{"name": "leaves", "version": "1.0.0"}',
        "index.js": b"exports.count = 42",
        "data.bin": NOISE,
    }
    with tarfile.open(fileobj=packed, mode="w:gz") as archive:
        for name, content in files.items():
            member = tarfile.TarInfo(f"package/{name}")
            member.size = len(content)
            archive.addfile(member, io.BytesIO(content))
    return packed.getvalue()


def pip_install(run, site):
    options = ("--disable-pip-version-check", "--no-cache-dir", "--retries", "0", "--timeout", "120")
    index = ("--index-url", f"{site.url}/simple/")
    run(sys.executable, "-m", "pip", "install", *options, *index, "--target", "installed", "leaves")


@SIZES
def test_pip_installs_from_a_json_index(run, site, tmp_path, size):
    def file(version, **more):
        name = f"leaves-{version}-py3-none-any.whl"
        return {"filename": name, "url": f"/{name}", "hashes": {}, **more}

    package = wheel()
    newest = file("1.0.0", hashes={"sha256": hashlib.sha256(package).hexdigest()})
    files = [*(file(version, _facts=facts) for version, facts in history(size)), newest]
    index = json.dumps({"meta": {"api-version": "1.0"}, "name": "leaves", "files": files})
    assert len(index) > size
    site.publish(index, "application/vnd.pypi.simple.v1+json", path="/simple/leaves/")
    site.publish(package, "application/octet-stream", path=newest["url"])
    pip_install(run, site)
    assert (tmp_path / "installed/leaves/data.bin").read_bytes() == NOISE


def test_pip_installs_from_an_html_index(run, site, tmp_path):
    names = [f"leaves-{version}-py3-none-any.whl" for version in (*(f"0.{n}" for n in range(500)), "1.0.0")]
    links = "".join(f'<a href="/{name}">{name}</a><br>' for name in names)
    site.publish(f"<!doctype html><title>Links for leaves</title>{links}", path="/simple/leaves/")
    site.publish(wheel(), "binary/octet-stream", path=f"/{names[-1]}")
    pip_install(run, site)
    assert (tmp_path / "installed/leaves/data.bin").read_bytes() == NOISE


@SIZES
def test_npm_installs(run, site, tmp_path, size):
    npm, package = program("npm"), tarball()
    dist = {
        "tarball": site.publish(package, "application/octet-stream", path="/leaves/-/leaves-1.0.0.tgz"),
        "integrity": f"sha512-{base64.b64encode(hashlib.sha512(package).digest()).decode()}",
    }
    versions = {
        version: {"name": "leaves", "version": version, "dist": dist, **facts}
        for version, facts in (*history(size), ("1.0.0", {}))
    }
    index = json.dumps({"name": "leaves", "dist-tags": {"latest": "1.0.0"}, "versions": versions})
    assert len(index) > size
    headers = {"Content-Encoding": "gzip"}
    site.publish(gzip.compress(index.encode(), 1), "application/json", headers, path="/leaves")
    (tmp_path / "package.json").write_text("{}")
    quiet = ("--no-audit", "--no-fund", "--no-update-notifier", "--fetch-retries=0")
    run(npm, "install", *quiet, "--registry", site.url, "leaves")
    assert run("node", "--print", "require('leaves').count") == "42"
    assert (tmp_path / "node_modules/leaves/data.bin").read_bytes() == NOISE
