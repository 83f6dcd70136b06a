import hypothesis
import pytest
from hypothesis import strategies as st

from poesia.core.content import Content, Kind
from poesia.core.settings import Settings
from poesia.filters.document import Document
from poesia.filters.pics import Label, parse_pics
from poesia.filters.self_label import SelfLabel

RTA = "RTA-5042-1996-1400-1577-RTA"
RSACI = '"http://www.rsac.org/ratingsv01.html"'
ICRA2 = '"http://www.icra.org/ratingsv02.html"'
ICRA3 = '"http://www.icra.org/pics/vocabularyv03/"'
SAFESURF = '"http://www.classify.org/safesurf/"'
quick = hypothesis.settings(derandomize=True, deadline=None, max_examples=100, database=None)


def scores(body="", headers=None, kind=Kind.PAGE):
    content = Content(kind, "http://a.test/", "text/html", body.encode(), headers or {})
    return SelfLabel(Settings()).report(Document(content)).scores


@pytest.mark.parametrize(
    ("sections", "expected"),
    [
        (f"{RSACI} l r (n 0 s 0 v 0 l 0)", {}),
        (f"{RSACI} l r (n 4 s 0 v 3 l 1)", {"pornography": 1, "violence": 1}),
        (f"{RSACI} l r (n 2)", {"pornography": 0.5}),
        (f'{RSACI} by "x (y)" LABELS GEN true for "" Ratings (l (0 2:4))', {"profanity": 1}),
        (f"{RSACI} l (r (n 0) r (s 4)) error (not-labeled)", {"pornography": 1}),
        (f"{ICRA2} l r (nz 1 vz 1 lz 1 oz 1 cz 1)", {}),
        (f"{ICRA2} l r (nz 1) {RSACI} l r (s 4)", {"pornography": 1}),
        (f"{ICRA2} l r (nc 1 nt 1)", {"pornography": 0.5}),
        (f"{ICRA2} l r (od 1 of 1)", {"gambling": 1, "hate": 1}),
        (f"{ICRA3} l r (od 2 of 2 n 1)", {}),
        (f"{SAFESURF} l r (SS~~000 1 SS~~004 3)", {}),
        (f"{SAFESURF} l r (SS~~000 9)", {"pornography": 1}),
        (f'{RSACI} l extension (mandatory "http://x.test/") r (s 4)', {}),
        (f'{RSACI} l extension (optional "http://x.test/" (1 (2))) r (s 4)', {"pornography": 1}),
        (f'"http://x.test/" error service-unavailable {RSACI} l r (s 4)', {"pornography": 1}),
        ('"http://unknown.test/" l r (n 4 s 4)', {}),
        (f"{RSACI} l r (s 4", {}),
        (f"{RSACI} l r (s four)", {}),
        (f"{RSACI} r (s 4)", {}),
    ],
)
def test_pics_in_a_header_a_meta_or_a_feed(sections, expected):
    label = f"(PICS-1.1 {sections})"
    assert scores(headers={"pics-label": label}, kind=Kind.PICTURE) == expected
    assert scores(f"<META HTTP-EQUIV='PICS-Label' content='{label}'>") == expected
    assert scores(f"<rss><channel><rating>{label}</rating></channel></rss>") == expected


def test_a_malformed_list_does_not_hide_the_next():
    assert scores(headers={"pics-label": f"(PICS-1.1 oops), (PICS-1.1 {RSACI} l r (s 4))"}) == {
        "pornography": 1
    }


@pytest.mark.parametrize(
    ("body", "adult"),
    [
        (f'<meta name="RATING" content="{RTA}">', True),
        ('<meta name="rating" content="general"><meta name="rating" content=" Adult ">', True),
        ('<meta name="rating" content="young adult">', False),
        (f'<p>Add &lt;meta name="rating" content="{RTA}"&gt;', False),
        (f'<meta name="description" content="What {RTA} means">', False),
        (f'<!-- <meta name="rating" content="{RTA}"> -->', False),
    ],
)
def test_rating_tags(body, adult):
    assert scores(body) == ({"pornography": 1} if adult else {})


def test_plain_text_is_labelled_by_its_header_alone():
    assert scores(f'<meta name="rating" content="{RTA}">', kind=Kind.TEXT) == {}
    assert scores("hello", {"rating": RTA}, Kind.TEXT) == {"pornography": 1}


@quick
@hypothesis.given(
    st.dictionaries(st.sampled_from("nsvl"), st.integers(0, 9)), st.sampled_from([" ", "\r\n\t"])
)
def test_ratings_come_back_as_written(ratings, space):
    pairs = " ".join(f"{name} {level}" for name, level in ratings.items())
    label = f"(PICS-1.1 {RSACI} l gen t r ({pairs}))".replace(" ", space)
    assert parse_pics(label) == [Label(RSACI.strip('"'), ratings)]


@quick
@hypothesis.given(
    st.lists(st.sampled_from([*'()()"lrs4', RSACI, "error", "for", "extension", "1:", "r (s 4)"]))
)
def test_any_jumble_of_tokens_gives_valid_scores(tokens):
    found = scores(headers={"pics-label": f"(PICS-1.1 {RSACI} l {' '.join(tokens)})"})
    assert set(found.values()) <= {0.5, 1}


def test_deep_nesting_is_ignored():
    assert parse_pics(f"(PICS-1.1 {RSACI} l {'(' * 5000}r (s 4){')' * 5001}") == []
