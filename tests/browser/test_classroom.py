"""The pupil's and the teacher's jobs, in Chromium."""

import pytest
from playwright.sync_api import expect

from support.browser import go_to, open_page, press
from support.pages import BAD, BAD_TEXT, OK, RUDE, page
from support.staff import ask
from support.tiny_classifier import plain_picture


@pytest.fixture
def screen(browser, group):
    """A pupil's."""
    return open_page(browser)


def ask_on(screen, url, reason="For my project"):
    assert screen.goto(url).status == 403
    screen.keyboard.press("Tab")
    screen.keyboard.type(reason)
    screen.keyboard.press("Tab")
    screen.keyboard.press("Enter")
    expect(screen.get_by_role("heading", name="has been asked")).to_be_visible()


@pytest.mark.parametrize(
    ("locale", "heading"),
    [("es-MX", "está bloqueada"), ("it-CH", "è bloccata"), ("fr", "est bloquée"), ("de", "is blocked")],
)
def test_the_block_page_speaks_the_browsers_language(browser, secure_origin, locale, heading):
    screen = open_page(browser, locale=locale)
    screen.goto(secure_origin.publish(BAD))
    expect(screen.get_by_role("heading", level=1)).to_contain_text(heading)


def test_one_click_opens_the_page_whole(teacher, screen, secure_origin):
    style = secure_origin.publish("p { color: rgb(1, 2, 3) }", "text/css")
    painting = secure_origin.publish(plain_picture(), "image/png", host="other.test")
    ask_on(
        screen,
        secure_origin.publish(
            page(f'{BAD_TEXT}<img src="{painting}">', f'<link rel="stylesheet" href="{style}">')
        ),
    )

    expect(teacher.get_by_text("For my project")).to_be_visible()  # without a reload
    expect(teacher).to_have_title("(1) Requests · POESIA")
    expect(teacher.get_by_role("link", name="Requests 1")).to_be_visible()
    passage = teacher.get_by_role("blockquote", include_hidden=True).first
    expect(passage).to_be_hidden()
    teacher.get_by_text("Show the passages").click()
    expect(passage).to_be_visible()
    with screen.expect_response(painting) as picture:
        press(teacher, "Allow for this lesson")

    expect(screen.get_by_text("hardcore porn")).to_have_css("color", "rgb(1, 2, 3)")
    assert picture.value.status == 200


def test_a_refusal_reaches_the_pupil_with_its_message(teacher, screen, secure_origin):
    ask_on(screen, url := secure_origin.publish(BAD))
    teacher.get_by_text("Add a message").click()
    teacher.get_by_label("Message to the pupil").fill("Use the library's site")
    press(teacher, "Refuse")
    expect(screen.get_by_text("Use the library's site")).to_be_visible()
    expect(screen.get_by_text(url.partition("://")[2])).to_be_visible()


def test_a_class_that_asks_for_thirty_pages_fits_a_phone(gateway, admin, browser, origin):
    pupils = [gateway.pupil() for _ in range(30)]
    group = admin.make_group(*pupils)
    admin.do("/sites", sites="maps.origin.test", who=f"group:{group}", action="block")
    urls = [origin.publish(OK, host="maps.origin.test") for _ in pupils]
    for pupil, url in zip(pupils, urls, strict=True):
        ask(pupil, url)
    teacher = open_page(browser, admin.make_teacher(group), viewport={"width": 360, "height": 740})
    assert teacher.locator("form.request").bounding_box()["height"] < 740
    expect(teacher.get_by_role("checkbox", name=urls[-1], include_hidden=True)).not_to_be_checked()
    teacher.get_by_text("more pages").click()
    teacher.get_by_role("button", name="Tick all").click()
    press(teacher, "Allow for this lesson")
    assert pupils[-1].status(urls[-1]) == 200


def test_thirty_pupils_are_one_row_that_keeps_what_the_teacher_has_chosen(
    gateway, admin, group, teacher, origin
):
    *pupils, quiet = (gateway.pupil() for _ in range(31))
    admin.do(f"/groups/edit?group={group}", networks=" ".join(each.address for each in (*pupils, quiet)))
    url, unseen = origin.publish(RUDE), origin.publish(BAD)
    ask(pupils[0], url)
    teacher.get_by_label("For whom").select_option(label="The class")
    teacher.get_by_label("For how long").select_option(label="Today")
    for each in pupils[1:-1]:
        ask(each, url)
    ask(pupils[-1], unseen)

    expect(teacher.get_by_text("30 pupils")).to_be_visible()
    expect(teacher.get_by_role("checkbox", name=unseen)).not_to_be_checked()
    press(teacher, "Allow for today")
    assert (quiet.status(url), quiet.status(unseen), gateway.pupil().status(url)) == (200, 403, 403)
    expect(teacher.get_by_role("link", name=unseen)).to_be_visible()


def test_pasted_cells_are_denied_and_the_rule_can_be_removed(teacher, screen, origin):
    url = origin.publish(OK, host="games.origin.test")
    go_to(teacher, "Allow and deny")
    teacher.get_by_label("Sites or pages").fill("Site\tWhy\nhttps://www.games.origin.test/\tnoisy\nb.test\t")
    press(teacher, "Deny")
    expect(teacher.get_by_role("status")).to_contain_text("Denied: games.origin.test, b.test")
    assert screen.goto(url).status == 403
    press(teacher, "Remove games.origin.test")
    assert screen.goto(url).status == 200


def test_only_these_sites(gateway, teacher, screen, origin):
    chosen, other = (origin.publish(OK, host=f"{name}.origin.test") for name in ("exam", "answers"))
    go_to(teacher, "Only these sites")
    teacher.get_by_label("Sites or pages").fill("exam.origin.test")
    press(teacher, "Start")
    assert (screen.goto(chosen).status, screen.goto(other).status, gateway.pupil().status(other)) == (
        200,
        403,
        200,
    )
    expect(screen.get_by_text("chosen the sites for this lesson")).to_be_visible()
    go_to(teacher, "Blocks")
    teacher.get_by_role("complementary").get_by_role("link", name="Only these sites").click()
    teacher.get_by_role("button", name="End now").click()
    expect(teacher.get_by_role("status")).to_contain_text("usual rules")
    expect(teacher.get_by_role("complementary")).to_have_count(0)
    assert screen.goto(other).status == 200


def test_an_address_is_tested_as_a_group(admin, group, teacher, origin):
    go_to(teacher, "Why was it blocked?")
    teacher.get_by_label("Address").fill(origin.publish(RUDE))
    press(teacher, "Test")
    expect(teacher.get_by_role("region", name=f"It is blocked for {group}")).to_contain_text("profanity")
    admin.do(f"/groups/edit?group={group}", preset="adult")
    press(teacher, "Test")
    expect(teacher.get_by_role("heading", name=f"It opens for {group}")).to_be_visible()


def test_a_block_is_looked_up_by_its_reference_and_corrected(teacher, screen, origin):
    screen.goto(url := origin.publish(RUDE))
    reference = screen.get_by_text("Reference").locator("b").inner_text()
    go_to(teacher, "Why was it blocked?")
    teacher.get_by_label("Reference").fill(reference.lower().replace("-", " "))
    press(teacher, "Look up")
    expect(teacher.get_by_role("heading", name=url)).to_be_visible()
    press(teacher, "The filter was wrong")
    expect(teacher.get_by_role("status")).to_contain_text("is recorded")
