"""What a school's machine does to a gateway: a wrong clock, a full disk, and signals."""

import contextlib
import json
import os
import resource
import signal
import socket
import ssl
import subprocess
import sys
import threading
from datetime import UTC, datetime, timedelta
from pathlib import Path

import psutil
import pytest
from cryptography import x509

from poesia.addons.authority import issue_admin_certificate, make_authority
from poesia.core.scratch import scratch_folder
from poesia.core.settings import Settings
from support import gateway as gateways
from support.gateway import BIN, ROOT, Gateway, eventually
from support.pages import BAD, OK


def set_clock(folder, days_ahead):
    (folder / "draft").write_text(str(days_ahead))
    (folder / "draft").replace(folder / "clock")


@pytest.fixture
def temporary(tmp_path_factory, monkeypatch):
    """The gateway's own temporary directory."""
    folder = tmp_path_factory.mktemp("t")
    monkeypatch.setenv("TMPDIR", str(folder))
    return folder


@pytest.fixture
def slow_download(origin):
    """Its address. It sends a little, and then nothing until the test ends."""
    ended = threading.Event()

    def send(request):
        request.start(200, {"Content-Type": "application/zip", "Content-Length": 10**7})
        request.wfile.write(b"PK\x03\x04" + bytes(100_000))
        ended.wait()

    yield origin.route(send, host="127.0.0.1")
    ended.set()


def certificate_holds(gateway, days_ahead, site=None):
    """Whether the site's certificate, or the admin's, would be accepted on that day."""
    unchecked = ssl.SSLContext(ssl.PROTOCOL_TLS_CLIENT)
    unchecked.check_hostname, unchecked.verify_mode = False, ssl.CERT_NONE
    if site:
        pupil = gateway.pupil()
        pupil.tls = unchecked
        (tunnel := pupil.connect(site)).connect()
        connection = tunnel.sock
    else:
        connection = unchecked.wrap_socket(socket.create_connection(("127.0.0.1", gateway.admin_port)))
    with connection:
        shown = x509.load_der_x509_certificate(connection.getpeercert(True))
    return shown.not_valid_before_utc < datetime.now(UTC) + timedelta(days_ahead) < shown.not_valid_after_utc


@pytest.mark.parametrize("script", [None, ROOT / "addons" / "gateway.py"], ids=["serve", "mitmdump"])
def test_certificates_follow_the_clock_and_stopping_is_quiet(
    tmp_path, temporary, monkeypatch, slow_download, script
):
    environment = gateways.rigged_environment() | {"PYTHONPATH": str(Path(__file__).with_name("clock"))}
    monkeypatch.setattr(gateways, "rigged_environment", lambda: environment)
    set_clock(tmp_path, 0)
    with Gateway(tmp_path, script) as gateway:
        for days in (0, 200, 40, 0):
            set_clock(tmp_path, days)
            assert certificate_holds(gateway, days, "https://origin.test/")
            eventually(lambda: certificate_holds(gateway, days))  # noqa: B023
        download = gateway.pupil().open(slow_download)
        assert download.read(2) == b"PK"
    assert gateway.process.returncode == 0
    assert "Traceback" not in gateway.output
    assert not list(temporary.glob("poesia-*"))


def test_a_ca_with_the_wrong_dates_is_named(tmp_path, caplog, monkeypatch):
    settings = Settings(data_dir=tmp_path)
    monkeypatch.setattr("mitmproxy.certs.CERT_VALIDITY_OFFSET", timedelta(days=40))
    make_authority(settings)
    issue_admin_certificate(settings, ["poesia.internal"], ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER))
    assert "The CA is valid only from" in caplog.text


def test_a_full_disk_is_named_and_filtering_goes_on(gateway, pupil, origin):
    def health():
        reply = pupil.get(f"{gateway.admin_url}/health")
        return reply.status, json.loads(reply.body)["disk"]

    (proxy,) = gateway.processes("proxy_process")
    limits = proxy.rlimit(resource.RLIMIT_FSIZE)
    proxy.rlimit(resource.RLIMIT_FSIZE, (0, limits[1]))
    try:
        assert health() == (503, False)
        assert (pupil.status(origin.publish(OK)), pupil.status(origin.publish(BAD))) == (200, 403)
    finally:
        proxy.rlimit(resource.RLIMIT_FSIZE, limits)
    assert health() == (200, True)


def test_a_killed_gateway_leaves_no_process_and_no_folder(tmp_path, temporary):
    with Gateway(tmp_path) as gateway:
        family = gateway.processes()
        fork_server, worker = gateway.processes("fork_server")[:2]
        assert oom_adjustment(worker) > oom_adjustment(fork_server)
        assert list(temporary.glob("poesia-*"))
        gateway.process.kill()
    eventually(lambda: not any(map(is_alive, family)))
    assert not list(temporary.glob("poesia-*"))


def oom_adjustment(process):
    return int(Path(f"/proc/{process.pid}/oom_score_adj").read_text())


def is_alive(process):
    try:
        return process.status() != psutil.STATUS_ZOMBIE
    except psutil.NoSuchProcess:
        return False


def test_an_abandoned_folder_is_removed_and_one_in_use_is_not(tmp_path):
    for name in ("work-abandoned", "other"):
        (tmp_path / name).mkdir()
        (tmp_path / name / "file").touch()
    with scratch_folder(tmp_path, "work-") as first:
        (first / "file").touch()
        with scratch_folder(tmp_path, "work-") as second:
            assert set(tmp_path.iterdir()) == {first, second, tmp_path / "other"}
    assert list(tmp_path.iterdir()) == [tmp_path / "other"]


def test_a_list_update_that_is_stopped_is_quiet_and_leaves_nothing(tmp_path, slow_download):
    command = [BIN / "poesia", "lists", "subscribe", slow_download, "--category", "x", "--data-dir", tmp_path]
    with subprocess.Popen(command, env=os.environ | {"no_proxy": "*"}, stderr=subprocess.PIPE) as update:
        eventually(lambda: list(tmp_path.glob("lists/scratch-*/*/list")))
        update.send_signal(signal.SIGTERM)
        assert update.communicate()[1] == b""
    assert not list(tmp_path.glob("lists/scratch-*"))


@pytest.mark.parametrize(
    ("number", "after"),
    [(signal.SIGTERM, "proxy_process"), (signal.SIGTERM, "fork_server"), (signal.SIGKILL, "fork_server")],
)
def test_a_gateway_that_is_stopped_while_it_starts_leaves_no_process(tmp_path, number, after):
    gateway = Gateway(tmp_path, workers=2)
    gateway.launch()
    eventually(lambda: gateway.processes(after))
    family = gateway.processes()
    gateway.process.send_signal(number)
    gateway.process.wait(30)
    eventually(lambda: not any(map(is_alive, family)))
    assert number == signal.SIGKILL or "Traceback" not in gateway.output


def test_a_stuck_proxy_does_not_keep_the_others_alive(tmp_path):
    with Gateway(tmp_path, workers=2) as gateway:
        first, last = sorted(gateway.processes("proxy_process"), key=lambda each: each.pid)
        last.suspend()
        try:
            gateway.process.kill()
            eventually(lambda: not is_alive(first))
        finally:
            last.kill()


def test_it_serves_with_its_input_and_output_closed(tmp_path, origin):
    gateway = Gateway(tmp_path)
    gateway.command = ["sh", "-c", 'exec "$@" <&- >&-', "sh", *gateway.command]
    gateway.launch()

    def blocks():
        with contextlib.suppress(OSError):
            return gateway.pupil().status(origin.publish(BAD, host="127.0.0.1")) == 403

    try:
        eventually(blocks, 60)
    finally:
        gateway.stop()


def test_numpy_is_not_loaded_before_its_threads_are_limited():
    script = "import sys, poesia.cli.main, poesia.cli.serve; sys.exit('numpy' in sys.modules)"
    subprocess.run([sys.executable, "-c", script], check=True)
