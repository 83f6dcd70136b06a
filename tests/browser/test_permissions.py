"""Giving and taking back permissions, in Chromium: what the screen says is what the pupil then meets."""

import re

import pytest
from playwright.sync_api import expect

from support.browser import go_to, open_page, press
from support.gateway import free_port
from support.pages import BAD, BAD_TEXT, OK, OK_TEXT, RUDE, page
from support.staff import PASSWORD, ask
from support.tiny_classifier import plain_picture

PLAIN_PICTURE = plain_picture()  # which the test's classifier takes for nudity
HARMLESS_PICTURE = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="9"/>'


@pytest.fixture
def screen(browser, group):
    """A pupil's."""
    return open_page(browser)


@pytest.fixture
def classmate(admin, group, pupil):
    admin.do("/pupils", client=pupil.address, group=group)
    return pupil


def make_rule(teacher, button, sites, length="Always"):
    go_to(teacher, "Allow and deny")
    teacher.get_by_label("Sites or pages").fill(sites)
    teacher.get_by_label("For how long").select_option(label=length)
    press(teacher, button)
    return teacher.get_by_role("status")


def start_exam(teacher, sites):
    go_to(teacher, "Only these sites")
    teacher.get_by_label("Sites or pages").fill(sites)
    press(teacher, "Start")


def ask_in(frame, reason="For my project"):
    frame.get_by_label("Tell your teacher why").fill(reason)
    frame.get_by_role("button", name="Ask my teacher").click()
    expect(frame.get_by_role("heading", name="has been asked")).to_be_visible()


def say_yes(teacher, what="This page"):
    go_to(teacher, "Requests")
    teacher.get_by_label("What", exact=True).select_option(label=what)
    press(teacher, "Allow for this lesson")


def redirect(origin, target, **where):
    return origin.publish("", status=302, headers={"Location": target}, **where)


def test_taking_a_permission_back_restores_the_denial(teacher, classmate, origin):
    url = origin.publish(OK, host="games.origin.test")
    make_rule(teacher, "Deny", "games.origin.test")
    make_rule(teacher, "Allow", "games.origin.test")
    expect(teacher.get_by_role("row", name="Overruled by")).to_contain_text("Denied")
    assert classmate.status(url) == 200
    press(teacher.get_by_role("row").nth(1), "Remove games.origin.test")
    expect(teacher.get_by_role("status")).to_contain_text("games.origin.test is closed for")
    assert classmate.status(url) == 403


@pytest.mark.parametrize("button", ["Undo", "Keep those permissions"])
def test_a_denial_ends_earlier_permissions_unless_told_otherwise(teacher, classmate, origin, button):
    url, other = (origin.publish(OK, host="video.origin.test") for _ in range(2))
    make_rule(teacher, "Allow", url)
    expect(make_rule(teacher, "Deny", "video.origin.test")).to_contain_text(
        "ends these permissions: video.origin.test/page/"
    )
    assert classmate.status(url) == 403
    press(teacher, button)
    assert (classmate.status(url), classmate.status(other)) == (200, 200 if button == "Undo" else 403)


def test_a_rule_that_opens_a_page_answers_those_who_wait_and_undo_brings_them_back(
    gateway, teacher, group, classmate, origin
):
    for body in (RUDE, RUDE, BAD):
        ask(classmate, origin.publish(body, host="forum.origin.test"))
    make_rule(teacher, "Allow", "forum.origin.test")
    queue = teacher.context.new_page()
    queue.goto("/")
    expect(queue.locator(".page")).to_have_count(1)  # near-certain harm stays out of an allowed site
    press(teacher, "Undo")
    expect(queue.locator(".page")).to_have_count(3)
    gateway.poesia("allow", "forum.origin.test", "--group", group, "--trust")
    expect(queue.get_by_text("Nobody is waiting")).to_be_visible()


def test_a_double_click_is_one_answer_with_one_remove(teacher, classmate, origin):
    ask(classmate, url := origin.publish(BAD, host="twice.origin.test"))
    teacher.get_by_label("What", exact=True).select_option(label="The site")
    twice = """async form => {
        const body = new URLSearchParams([...new FormData(form), ["answer", "allowed"]]);
        const send = () => fetch(form.action, {method: "POST", body}).then(reply => reply.text());
        return Promise.all([send(), send()]);
    }"""
    answers = teacher.locator("form.request").evaluate(twice)
    assert ["Allowed: twice.origin.test" in each for each in answers] == [True, True]
    assert classmate.status(url) == 200
    go_to(teacher, "Allow and deny")
    press(teacher, "Remove twice.origin.test")
    assert (classmate.status(url), classmate.status(origin.publish(RUDE, host="twice.origin.test"))) == (
        403,
        403,
    )


def test_an_exam_grows_shows_what_else_is_open_and_goes_whole(admin, teacher, group, classmate, origin):
    first, second, locked, other = (origin.publish(OK, host=f"{name}.origin.test") for name in "abcd")
    admin.do("/sites", sites="c.origin.test", who=f"group:{group}", action="allow", locked="on")
    start_exam(teacher, "a.origin.test")
    start_exam(teacher, "b.origin.test")
    expect(teacher.get_by_text("Also open: c.origin.test")).to_be_visible()
    rude = origin.publish(RUDE, host="a.origin.test")
    assert list(map(classmate.status, (first, second, locked, other, rude))) == [200, 200, 200, 403, 403]
    press(teacher, "Remove b.origin.test")
    assert classmate.status(second) == 403
    go_to(teacher, "Allow and deny")
    press(teacher, "Remove a.origin.test")
    expect(teacher.get_by_role("row", name="Only these sites")).to_have_count(0)
    assert classmate.status(other) == 200


def test_a_yes_follows_redirects_and_keeps_the_part_after_the_hash(teacher, screen, secure_origin):
    target = secure_origin.publish(BAD, host="other.test")
    short = redirect(
        secure_origin, redirect(secure_origin, target, host="s.origin.test"), host="s.origin.test"
    )
    make_rule(teacher, "Deny", "s.origin.test")
    screen.goto(f"{short}#/lesson/5")
    ask_in(screen)
    say_yes(teacher)
    expect(screen).to_have_url(f"{target}#/lesson/5")
    expect(screen.get_by_text("hardcore porn")).to_be_visible()
    press(teacher, "Undo")
    assert screen.reload().status == 403


def test_a_redirect_is_no_way_round_a_denial_or_an_exam(teacher, classmate, origin):
    denied, outside = (origin.publish(OK, host=f"{name}.origin.test") for name in ("denied", "outside"))
    make_rule(teacher, "Deny", "denied.origin.test")
    start_exam(teacher, "exam.origin.test")
    make_rule(teacher, "Allow", short := redirect(origin, denied, host="s.origin.test"))
    chosen_by_the_pupil = redirect(origin, outside, host="exam.origin.test")
    assert list(map(classmate.status, (short, denied, chosen_by_the_pupil, outside))) == [302, 403, 302, 403]


def test_a_forms_result_is_fetched_by_sending_the_form_again(teacher, screen, secure_origin):
    def echo(request):
        sent = request.rfile.read(int(request.headers.get("Content-Length", 0))).decode()
        request.send(page(f"{BAD_TEXT}\nSent: {sent}").encode(), headers={"Content-Type": "text/html"})

    action = secure_origin.route(echo)
    form = f'<form method="post" action="{action}"><button name="q" value="7">Go</button></form>'
    screen.goto(secure_origin.publish(page(f"{OK_TEXT}\n{form}")))
    press(screen, "Go")
    ask_in(screen)
    say_yes(teacher)
    screen.on("dialog", lambda dialog: dialog.accept())
    screen.get_by_role("link", name="Open the page").click()
    expect(screen.get_by_text("Sent: q=7")).to_be_visible()


@pytest.mark.parametrize(
    ("way", "policy", "site"),
    [
        ("page", "no-referrer", "secure_origin"),
        ("page", "no-referrer", "origin"),
        ("exam", "same-origin", "secure_origin"),
        ("exam", "no-referrer", "origin"),
    ],
)
def test_a_page_comes_whole_under_any_referrer_policy(request, teacher, screen, way, policy, site):
    origin = request.getfixturevalue(site)

    def part(body, media_type, host, ending=""):
        return origin.publish(body, media_type, host=host, path=f"/{free_port()}{ending}")

    imported = part("p { color: rgb(1, 2, 3) }", "text/css", "fonts.origin.test")
    style = part(f'@import "{imported}";', "text/css", "other.test")
    late = part("document.title = 'Scripted'", "text/javascript", "late.origin.test", ".js")
    adding = f"document.head.append(Object.assign(document.createElement('script'), {{src: '{late}'}}))"
    script = part(adding, "text/javascript", "w.origin.test")
    drawing = (PLAIN_PICTURE, "image/png") if way == "page" else (HARMLESS_PICTURE, "image/svg+xml")
    picture = part(*drawing, "pictures.origin.test")
    skin = part("p { color: rgb(4, 5, 6) }", "text/css", "skins.origin.test")
    player = part(page(OK_TEXT, f'<link rel="stylesheet" href="{skin}">'), "text/html", "player.origin.test")
    denied = part(OK, "text/html", "denied.origin.test")
    head = f'<meta name="referrer" content="{policy}"><link rel="stylesheet" href="{style}">'
    frames = f'<iframe name="player" src="{player}"></iframe><iframe name="denied" src="{denied}"></iframe>'
    body = f'{OK_TEXT}\n<img src="{picture}"><script src="{script}"></script>{frames}'
    url = origin.publish(page(body, head), host="w.origin.test")
    make_rule(teacher, "Deny", "denied.origin.test")
    if way == "exam":
        start_exam(teacher, "w.origin.test")
    else:
        make_rule(teacher, "Deny", "*")
        make_rule(teacher, "Allow", url)

    with screen.expect_response(picture) as shown:
        screen.goto(url)
    assert shown.value.status == 200
    expect(screen).to_have_title("Scripted")
    expect(screen.get_by_text("photosynthesis")).to_have_css("color", "rgb(1, 2, 3)")
    expect(screen.frame("player").get_by_text("photosynthesis")).to_have_css("color", "rgb(4, 5, 6)")
    expect(screen.frame("denied").get_by_role("heading", name="is blocked")).to_be_visible()

    unnamed = part(OK, "text/html", "player.origin.test")
    with screen.expect_response(unnamed) as added:
        screen.evaluate(
            "src => document.body.append(Object.assign(document.createElement('iframe'), {src}))", unnamed
        )
    assert (added.value.status, screen.goto(unnamed).status) == (403, 403)


def test_a_blocked_frame_can_be_asked_for(teacher, screen, secure_origin):
    framed = secure_origin.publish(BAD, host="other.test")
    screen.goto(
        secure_origin.publish(page(f'{OK_TEXT}\n<iframe width="700" height="600" src="{framed}"></iframe>'))
    )
    ask_in(frame := screen.frame_locator("iframe"))
    say_yes(teacher)
    expect(frame.get_by_text("hardcore porn")).to_be_visible()


def test_a_second_reason_and_a_refusal_are_remembered_and_a_row_stays_as_it_was(teacher, screen, origin):
    screen.goto(url := origin.publish(BAD))
    ask_in(screen, "First reason")
    teacher.get_by_text("Show the passages").click()
    teacher.get_by_role("button", name="Refuse").focus()
    screen.goto(url)
    expect(screen.get_by_text("You have asked for this page")).to_be_visible()
    ask_in(screen, "Second reason")
    expect(teacher.get_by_text("Second reason")).to_contain_text("First reason")
    expect(teacher.get_by_role("blockquote").first).to_be_visible()
    expect(teacher.get_by_role("button", name="Refuse")).to_be_focused()
    teacher.get_by_text("Add a message").click()
    teacher.get_by_label("Message to the pupil").fill("Not today")
    press(teacher, "Refuse")
    expect(screen.get_by_text("Not today")).to_be_visible()
    screen.goto(url)
    expect(screen.get_by_text("your teacher said no")).to_contain_text("Not today")
    teacher.goto("/requests")
    expect(teacher.get_by_role("heading", name="Requests")).to_be_visible()


def test_a_tested_address_is_told_as_a_pupil_would_meet_it(admin, teacher, origin, secure_origin):
    def tested(address):
        go_to(teacher, "Why was it blocked?")
        teacher.get_by_label("Address").fill(address)
        press(teacher, "Test")
        return teacher.get_by_role("main")

    admin.do("/decryption", sites="bank.origin.test")
    expect(tested(secure_origin.publish(BAD, host="bank.origin.test"))).to_contain_text("is not decrypted")
    admin.do("/decryption/remove", site="bank.origin.test")
    expect(tested(origin.publish(OK, status=404))).to_contain_text("answers with error 404")
    expect(tested(f"http://origin.test:{free_port()}/")).to_contain_text("The site does not answer")
    expect(teacher.get_by_role("alert")).not_to_contain_text(re.compile("Errno|Connection|urllib"))


def test_a_schedule_for_pupils_in_no_group_is_theirs_and_says_when_it_is_overruled(
    gateway, admin, technician, classmate, origin
):
    url = origin.publish(OK, host="night.origin.test")
    technician.goto("/groups/edit?group=")
    technician.get_by_role("link", name="Add or remove a schedule").click()
    technician.get_by_label("Sites or pages").fill("night.origin.test")
    for day in ("Sat", "Sun"):
        technician.get_by_label(day).check()
    technician.get_by_label("Until", exact=True).fill("09:00")
    press(technician, "Deny")
    assert (gateway.pupil().status(url), classmate.status(url)) == (403, 200)
    admin.do("/sites", sites="night.origin.test", who="group:", action="allow")
    technician.goto("/groups/edit?group=")
    expect(technician.get_by_text("Overruled by night.origin.test, allowed")).to_be_visible()


def test_a_one_time_link_outlasts_a_reload_and_a_used_one_leads_on(browser, technician):
    go_to(technician, "Staff accounts")
    technician.get_by_label("Name", exact=True).fill("reloads")
    for button in ("Make the account", "New password link reloads"):
        press(technician, button)
        link = technician.get_by_label("Give this link").input_value()
        technician.reload()
        expect(technician.get_by_label("Give this link")).to_have_value(link)
    teacher = open_page(browser)
    teacher.goto(link)
    teacher.get_by_label("Password").fill(PASSWORD)
    twice = """form => Promise.all([1, 2].map(() => fetch(form.action,
        {method: "POST", body: new URLSearchParams(new FormData(form))}).then(reply => reply.status)))"""
    assert teacher.locator("form").evaluate(twice) == [200, 200]
    teacher.reload()
    expect(teacher.get_by_role("heading", name="has been used")).to_be_visible()
    teacher.get_by_role("link", name="start page").click()
    expect(teacher.get_by_role("heading", name="Requests")).to_be_visible()
