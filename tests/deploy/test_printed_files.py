import getpass
import subprocess
import sys

import pytest
from click.testing import CliRunner

from poesia.cli.main import main
from support.needs import program


@pytest.fixture(autouse=True)
def no_settings_file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)


def deploy(*arguments):
    return CliRunner().invoke(main, ["deploy", *map(str, arguments)])


@pytest.mark.parametrize("name", ["data", 'the "100%" $school'])
def test_systemd_accepts_the_unit(tmp_path, name):
    (tmp_path / name).mkdir()
    unit = tmp_path / "poesia.service"
    unit.write_text(deploy("systemd", "--data-dir", name).stdout)
    checked = subprocess.run([program("systemd-analyze"), "verify", unit], capture_output=True, text=True)
    assert checked.returncode == 0 and "poesia.service" not in checked.stderr


def test_the_unit_names_the_real_paths_and_no_password(tmp_path):
    settings = f'data-dir = "{tmp_path}"\nlisten = ":80"\ndatabase-url = "postgresql://a:hush@db/school"'
    (tmp_path / "poesia.toml").write_text(settings)
    unit = deploy("systemd").stdout
    assert f"ExecStart={sys.executable} " in unit and f"User={getpass.getuser()}\n" in unit
    assert f"serve --data-dir {tmp_path} --config {tmp_path}/poesia.toml\n" in unit
    assert "AmbientCapabilities=CAP_NET_BIND_SERVICE" in unit
    assert "\nOOMPolicy=continue\n" in unit
    assert "hush" not in unit


def test_variables_that_the_unit_will_not_have_are_named(tmp_path, monkeypatch):
    monkeypatch.setenv("POESIA_DATA_DIR", str(tmp_path))
    monkeypatch.setenv("POESIA_DATABASE_URL", "postgresql://a:hush@db/school")
    result = deploy("systemd")
    assert "will not have POESIA_DATABASE_URL." in result.stderr and "hush" not in result.output


def test_a_path_stays_one_word_of_the_unit(tmp_path):
    (tmp_path / 'a "b" %h $c').mkdir()
    unit = deploy("systemd", "--data-dir", 'a "b" %h $c').stdout
    assert rf'--data-dir "{tmp_path}/a \"b\" %%h $$c"' in unit
    assert "AmbientCapabilities=\n" in unit


def test_the_rules_follow_the_settings_file(tmp_path):
    settings = 'listen = ":3128"\nicap-listen = ":1344"\nicap-proxy = ["10.0.0.9"]'
    (tmp_path / "poesia.toml").write_text(settings)
    rules = deploy("firewall", "--lan", "eth1", "--lan", "eth1.20", "--wan", "eth0").stdout
    assert 'LAN = { "eth1", "eth1.20" }' in rules and "tcp dport { 3128, 8443 } accept" in rules
    assert "ip saddr 10.0.0.9/32 tcp dport 1344 accept" in rules
    assert "redirect" not in rules


@pytest.mark.parametrize(
    ("arguments", "complaint"),
    [
        ("systemd --data-dir missing", "First make"),
        ('firewall --lan eth1";flush --wan eth0', "not the name of a network interface"),
        ("firewall --lan eth0 --wan eth0", "both --lan and --wan"),
        ("firewall --lan eth1 --wan eth0 --resolver dns", "--resolver"),
        ("firewall --lan eth1 --wan eth0 --transparent-listen 127.0.0.1:8081", "cannot reach loopback"),
    ],
)
def test_mistakes_are_named_and_print_no_file(arguments, complaint):
    result = deploy(*arguments.split())
    assert (result.exit_code, result.stdout) == (2, "") and complaint in result.stderr
