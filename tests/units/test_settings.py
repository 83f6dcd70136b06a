import os
from ipaddress import ip_network
from pathlib import Path

import pytest

from poesia.core.errors import PoesiaError
from poesia.core.settings import DEFINITIONS
from poesia.core.settings_sources import as_variables, load_settings
from support.gateway import ROOT


@pytest.fixture(autouse=True)
def file(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setattr(os, "environ", {})
    return tmp_path / "poesia.toml"


def test_flags_win_over_variables_and_variables_over_the_file(file):
    file.write_bytes(b'\xef\xbb\xbfworkers = 2\r\nkeep-days = 2\r\nPreset = "Primary"\r\n')
    os.environ |= {"POESIA_WORKERS": "3", "POESIA_KEEP_DAYS": "3"}
    settings = load_settings({"workers": "4"})
    assert (settings.workers, settings.keep_days, settings.preset) == (4, 3, "primary")


def test_lists_and_tables(file):
    file.write_text("[cost]\nhate = 2.5")
    os.environ["POESIA_ALLOW_CLIENT"] = "100.64.0.0/10,2001:db8::/32"
    settings = load_settings()
    assert settings.cost == (("hate", 2.5),)
    assert settings.allow_client == (ip_network("100.64.0.0/10"), ip_network("2001:db8::/32"))


def test_a_path_in_the_file_starts_at_the_file_and_one_in_a_flag_here(tmp_path):
    (folder := tmp_path / "conf").mkdir()
    (folder / "school.toml").write_text('data-dir = "data"\ntrust-ca = ["ca.pem", "/etc/ca.pem"]')
    settings = load_settings({"models-dir": "models"}, Path("conf/school.toml"))
    assert (settings.data_dir, settings.models_dir) == (folder / "data", tmp_path / "models")
    assert settings.trust_ca == (folder / "ca.pem", Path("/etc/ca.pem"))


def test_a_refused_url_is_shown_without_its_password():
    with pytest.raises(PoesiaError, match="'rediz://cache'"):
        load_settings({"cache-url": "rediz://:hush/hush@cache"})


def test_a_child_process_gets_the_same_settings():
    settings = load_settings(
        {"cost": ["4", "hate=2"], "listen": "[::1]:81", "parent-proxy": "a:b@p.test:3128"}
    )
    os.environ |= as_variables(settings)
    assert load_settings() == settings


@pytest.mark.parametrize(
    ("name", "value"),
    [("POESIA_LISEN", ":80"), ("POESIA_COST", "1,5"), ("POESIA_COST", "nan"), ("POESIA_DATA_DIR", "")],
)
def test_a_bad_variable_is_named(name, value):
    os.environ[name] = value
    with pytest.raises(PoesiaError, match=name):
        load_settings()


def test_every_setting_is_in_the_manual():
    manual = (ROOT / "docs" / "settings.md").read_text()
    assert [name for name in DEFINITIONS if f"`{name.replace('_', '-')}`" not in manual] == []
