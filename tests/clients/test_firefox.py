"""A pupil's whole story in Firefox, which has its own trust store, cache and idea of a secure page."""

import pytest

from support.firefox import ENTER, TAB, firefox
from support.gateway import eventually
from support.pages import BAD, OK


@pytest.fixture(scope="module")
def tab(gateway, tmp_path_factory):
    with firefox(gateway, tmp_path_factory.mktemp("firefox")) as running:
        yield running


@pytest.mark.parametrize("origin_name", ["origin", "secure_origin"])
def test_a_pupil_is_blocked_asks_and_is_let_through(request, tab, lesson, origin_name):
    site = request.getfixturevalue(origin_name)
    tab.goto(site.publish(OK))
    assert tab.shows("photosynthesis")

    tab.goto(url := site.publish(BAD, headers={"Cache-Control": "max-age=3600"}))
    assert tab.shows("This page is blocked") and not tab.shows("hardcore")
    tab.type(f"{TAB}For my project{TAB}{ENTER}")
    eventually(lambda: tab.shows("has been asked"))
    assert "For my project" in lesson.admin.get("/").text

    lesson.allow(tab.evaluate("location.href"))
    eventually(lambda: tab.shows("hardcore porn"))
    assert tab.evaluate("location.href") == url

    lesson.end(url)
    tab.goto(site.publish(OK))
    tab.goto(url)
    assert tab.shows("This page is blocked")
