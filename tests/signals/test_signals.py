"""Whole pages through the filters and into the probabilities."""

import json
from dataclasses import asdict

import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.cli.explanation import as_text
from poesia.core.content import Content, Kind
from poesia.core.report import Report, Status
from poesia.decision.decide import decide, decide_again
from poesia.decision.listed import LISTED, blocks_listed
from poesia.decision.presets import PRESETS
from poesia.decision.signals import with_signals
from poesia.filters.address import Address
from poesia.filters.category_lists import CategoryLists
from poesia.filters.document import Document
from poesia.filters.links import Links
from poesia.filters.script import Script
from poesia.filters.self_label import SelfLabel
from poesia.models.text.combiner import Combiner

CLEAN = {"pornography": 0.002, "hate": 0.001}
LENIENT, STRICT = 1 / (1 + 2), 1 / (1 + 10)
SUGGESTIVE = "http://sexy-girls-club.hosting.test/"
BAD = "http://free-porn-videos.test/"
LINK = f'<a href="{BAD}">enter</a>'
HINT = "<meta http-equiv=pics-label content='(PICS-1.1 \"http://www.rsac.org/ratingsv01.html\" l r (n 2))'>"
LESSON = "<p>" + "Plants make sugar from light. " * 100


@pytest.fixture
def judge(settings):
    filters = [kind(settings) for kind in (Address, CategoryLists, Script, SelfLabel, Links)]

    def judge(body, address="http://127.0.0.1/", **headers):
        document = Document(Content(Kind.PAGE, address, "text/html", body.encode(), headers))
        for each in filters:
            each.reveal(document)
        stored = json.dumps([asdict(each.report(document)) for each in filters])
        assert ".test" not in stored
        reports = {fields["filter"]: Report.from_json(fields) for fields in json.loads(stored)}
        return with_signals(CLEAN, reports, len(document.page.text.split()))

    return judge


@pytest.mark.parametrize(
    "body",
    [
        "",
        '<meta name="rating" content="general">',
        '<a href="/free-porn-videos">a</a> <a href="https://library.test/">b</a>',
        '<a href="http://[">a</a> <iframe src="//maps.test/"></iframe>',
        "<script>document.write(unescape('%41'))</script>",
    ],
)
def test_neutral_signs_change_nothing(judge, body):
    assert judge(body) == judge(body, "https://school.test/") == CLEAN


@pytest.mark.parametrize(
    ("body", "address"), [(LINK, "http://a.test/"), (HINT, "http://a.test/"), ("", SUGGESTIVE)]
)
def test_one_weak_sign_blocks_nothing(judge, body, address):
    assert CLEAN["pornography"] < judge(body, address)["pornography"] < STRICT


@pytest.mark.parametrize(
    ("body", "address"),
    [
        (LINK, SUGGESTIVE),
        (LINK + HINT, "http://a.test/"),
        (LINK + LINK.replace("free", "hot") + LINK.replace("free", "best"), "http://a.test/"),
        (f"<script>document.write(unescape('%3Ca href=\"{BAD}\">x'))</script>", "http://a.test/"),
        (f'<iframe src="{BAD}"></iframe>', "http://a.test/"),
        (f"<script>location = '{BAD}'</script>", "http://a.test/"),
    ],
)
def test_several_signs_block_a_short_page_but_not_a_long_one(judge, body, address):
    assert judge(body, address)["pornography"] > LENIENT
    assert judge(body + LESSON, address)["pornography"] < 0.01


@pytest.mark.parametrize(
    ("body", "headers"),
    [
        ("<meta http-equiv=REFRESH content=\"0 ; URL = 'https://bets.test/'\">", {}),
        ("", {"refresh": "3;https://bets-test.translate.goog/"}),
        ("", {"location": "//www.bets.test"}),
        ("", {"location": " HTTPS:\\\\be\tts.test\\x"}),
    ],
)
def test_a_redirect_follows_the_lists(judge, add_list, body, headers):
    assert judge(body, **headers) == CLEAN
    add_list("bets.test")
    assert judge(body, **headers)["gambling"] > LENIENT


def test_links_to_a_listed_social_network_say_nothing(judge, add_list):
    add_list("friends.test", "social-networks")
    assert judge('<iframe src="https://friends.test/like"></iframe>') == CLEAN
    assert judge(LESSON, "https://friends.test/")["social-networks"] == 1


def test_a_label_blocks_any_page(judge):
    assert judge(LESSON, rating="adult")["pornography"] == 1


def test_who_blocks_which_list():
    assert set(LISTED["adult"]) < set(LISTED["secondary"]) < set(LISTED["primary"])
    assert [blocks_listed(preset, "gambling") for preset in LISTED] == [True, True, False]
    assert all(blocks_listed(preset, "homework-answers") for preset in LISTED)


@hypothesis.settings(derandomize=True, deadline=None, database=None)
@hypothesis.given(
    st.floats(0, 1),
    st.dictionaries(st.sampled_from(["self-label", "address", "links"]), st.floats(0, 1)),
    st.none() | st.integers(0, 10**6),
)
def test_signs_never_lower_a_probability(probability, scores, words):
    measures = {"links:pornography": 1000.0}
    reports = {name: Report(name, scores={"pornography": s}, measures=measures) for name, s in scores.items()}
    assert probability <= with_signals({"pornography": probability}, reports, words)["pornography"] <= 1


def test_the_verdict_names_each_signal_that_moved_it():
    reports = {
        "address": Report("address", scores={"pornography": 1.0}),
        "links": Report("links", scores={"gambling": 1.0}, measures={"frames:gambling": 1.0}),
        "light-text": Report("light-text", Status.ABSTAINED),
    }
    verdict = decide(reports, PRESETS["secondary"], Combiner({}, {}))
    assert verdict.signals == [("suspect-address", "pornography", 2.2), ("bad-frame", "gambling", 4.4)]
    assert decide_again(verdict, PRESETS["adult"]).signals == verdict.signals
    assert "bad-frame: gambling +4.4" in as_text("page", verdict, PRESETS["secondary"])
