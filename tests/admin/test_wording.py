"""Stored values, as readers see them."""

import tomllib
from datetime import date

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from poesia.core.address import canonical_host
from poesia.filters.catalogue import CATALOGUE
from poesia.webadmin.i18n import speaking
from poesia.webadmin.readable import readable
from poesia.webadmin.wording import FILTER_NAMES, SIGNAL_NAMES, day, number, share
from support.gateway import ROOT


@pytest.mark.parametrize("host", ["bücher.test", "www.écoles.test", "школа.test", "日本のがっこう.test"])
def test_a_name_is_shown_in_its_own_letters(host):
    assert readable(f"https://{canonical_host(host)}/xn--caf-dma") == f"https://{host}/xn--caf-dma"


@pytest.mark.parametrize(
    "host", ["\u0430pple.test", "\u0441\u043e\u0440\u0443.test", "\u0261oogle.test", "☃.test"]
)
def test_a_name_that_could_pass_for_another_stays_encoded(host):
    assert readable(canonical_host(host)) == canonical_host(host)


@settings(derandomize=True, deadline=None)
@given(st.text("abz019-", max_size=20))
def test_any_label_gives_printable_text(label):
    assert readable(f"xn--{label}.test").isprintable()


@pytest.mark.parametrize(
    ("language", "words"),
    [("en", "2 Mar 2026 12,345 2.5%"), ("it", "2 mar 2026 12.345 2,5%"), ("fr", "2 mars 2026 12 345 2,5 %")],
)
def test_dates_and_numbers_follow_the_language(language, words):
    with speaking(language):
        assert f"{day(date(2026, 3, 2))} {number(12345)} {share(0.025)}".split() == words.split()


def test_every_filter_and_signal_has_a_name_for_staff():
    assert set(tomllib.loads((ROOT / "decision" / "signals.toml").read_text())) <= set(SIGNAL_NAMES)
    assert set(CATALOGUE) <= set(FILTER_NAMES)
