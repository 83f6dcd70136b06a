"""The technician's jobs, in Chromium."""

import json
import re
import ssl
from datetime import datetime, timedelta
from zoneinfo import ZoneInfo

import pytest
from playwright.sync_api import expect

from poesia.core.settings import SHIPPED_MODELS, Settings
from poesia.store.database import Database
from poesia.store.groups import all_groups
from poesia.store.handshakes import note_failures
from support.browser import QUIET, go_to, open_page, press
from support.needs import program
from support.pages import BAD, OK, RUDE
from support.staff import PASSWORD, ask


def test_a_group_is_one_form(technician, pupil, origin, secure_origin):
    go_to(technician, "Groups")
    technician.get_by_role("link", name="New group").click()
    technician.get_by_label("Name").fill("Staff room")
    technician.get_by_label("Age", exact=True).select_option(label="Adults")
    technician.get_by_label("YouTube").select_option(label="Strict")
    technician.get_by_label("Address ranges").fill(f"{pupil.address}/32")
    press(technician, "Save")
    assert pupil.status(origin.publish(RUDE)) == 200
    pupil.get(video := secure_origin.publish(OK, host="www.youtube.com"))
    assert secure_origin.requests_for(video)[0].headers["YouTube-Restrict"] == "Strict"


def test_a_schedule_follows_the_schools_clock(admin, technician, pupil, origin):
    group, now = admin.make_group(pupil), datetime.now(ZoneInfo("Asia/Tokyo"))
    technician.goto(f"/groups/edit?group={group}")
    technician.get_by_role("link", name="Add or remove a schedule").click()
    technician.get_by_label("Sites or pages").fill("*")
    for day in ("Sat", "Sun"):
        technician.get_by_label(day).check()
    for label, hours in (("From", -1), ("Until", 1)):
        technician.get_by_label(label, exact=True).fill(f"{now + timedelta(hours=hours):%H:%M}")
    press(technician, "Deny")
    for zone, status in (("Asia/Tokyo", 403), ("UTC", 200)):
        go_to(technician, "Groups")
        technician.get_by_label("Time zone").select_option(zone)
        press(technician, "Save")
        assert pupil.status(origin.publish(OK)) == status


def test_a_category_has_a_switch_and_levels_beside_their_figures(admin, technician, pupil, origin):
    technician.goto(f"/groups/strictness?group={admin.make_group(pupil, preset='secondary')}")
    measured = json.loads((SHIPPED_MODELS / "text" / "costs.json").read_text())["categories"]["profanity"]
    caught = next(row["caught"] for row in measured if row["cost"] == 4)
    profanity, rude = technician.get_by_role("group", name="Profanity"), origin.publish(RUDE)
    profanity.get_by_label(f"Strict Caught in tests: {caught:.1%}").check()
    press(technician, "Save")
    expect(profanity.get_by_role("radio", name="Strict")).to_be_checked()
    profanity.get_by_role("switch").uncheck()
    press(technician, "Save")
    expect(profanity.get_by_role("switch")).not_to_be_checked()
    assert (pupil.status(rude), pupil.status(origin.publish(BAD))) == (200, 403)
    profanity.get_by_role("switch").check()
    profanity.get_by_text("The numbers").click()
    profanity.get_by_label("Use an exact cost").select_option("19")
    press(technician, "Save")
    expect(profanity.get_by_role("radio", name="Your own level")).to_be_checked()
    assert pupil.status(rude) == 403


def test_a_category_that_is_off_for_the_age_is_switched_on_and_nothing_else_changes(
    gateway, admin, technician
):
    group = admin.make_group(preset="primary")
    technician.goto(f"/groups/strictness?group={group}")
    for is_on, costs in ((False, {}), (True, {"games": 2}), (True, {"games": 2}), (False, {})):
        technician.get_by_role("switch", name="Games").set_checked(is_on)
        press(technician, "Save")
        with Database(Settings(data_dir=gateway.data_dir)).read() as connection:
            assert all_groups(connection)[group].costs == costs


def test_the_age_of_several_groups_is_set_at_once(gateway, admin, technician, origin):
    pupils = [gateway.pupil() for _ in range(3)]
    groups, rude = [admin.make_group(pupil) for pupil in pupils], origin.publish(RUDE)
    go_to(technician, "Groups")
    for group in groups[:2]:
        technician.get_by_label(group, exact=True).check()
    technician.get_by_label("Age of the ticked groups").select_option(label="Adults")
    press(technician, "Set the age")
    expect(technician.get_by_role("status")).to_contain_text("2 groups")
    assert [pupil.status(rude) for pupil in pupils] == [200, 200, 403]


def test_a_spreadsheet_gives_pupils_their_groups_and_names(technician, pupil, origin):
    sheet = f"Prénom;Adresse IP;Classe\r\nZoé;{pupil.address};6e B\r\n".encode("cp1252")
    go_to(technician, "Pupils and devices")
    technician.get_by_label("CSV or .xlsx file").set_input_files(
        {"name": "a.csv", "mimeType": "text/csv", "buffer": sheet}
    )
    press(technician, "Preview")
    press(technician, "Import")
    ask(pupil, origin.publish(BAD))
    go_to(technician, "Requests")
    expect(technician.get_by_role("form", name="origin.test, 6e B")).to_contain_text("Zoé")


def test_a_lesson_that_starts_and_ends_elsewhere_shows_above_the_open_queue(admin, teacher, group):
    admin.do("/lesson", sites="exam.test", group=group)
    expect(teacher.get_by_role("complementary")).to_contain_text(f"{group} until")
    admin.do("/lesson/end", group=group)
    expect(teacher.get_by_role("complementary")).to_have_count(0)


def test_the_review_for_governors_agrees_with_the_switch_for_games(admin):
    open_to_some = re.findall(r"Open, by the settings.*", admin.get("/review").text)
    assert any("games" in each for each in open_to_some)


def test_adult_mode(technician, pupil, origin):
    rude = origin.publish(RUDE)
    go_to(technician, "Adult mode")
    technician.get_by_label("Pupil or device").fill(pupil.address)
    press(technician, "Start")
    assert (pupil.status(rude), pupil.status(origin.publish(BAD))) == (200, 403)
    press(technician, f"End now {pupil.address}")
    assert pupil.status(rude) == 403


def test_a_teacher_is_invited_and_what_they_allow_is_recorded(browser, technician, group):
    go_to(technician, "Staff accounts")
    technician.get_by_label("Name", exact=True).fill("History")
    technician.get_by_label(group, exact=True).check()
    press(technician, "Make the account")
    teacher = open_page(browser)
    teacher.goto(link := technician.get_by_label("Give this link").input_value())
    teacher.get_by_label("Password").fill(PASSWORD)
    press(teacher, "Save")
    go_to(teacher, "Allow and deny")
    teacher.get_by_label("Sites or pages").fill("archives.test")
    press(teacher, "Allow")
    go_to(technician, "Who did what")
    expect(technician.get_by_role("row", name=f"Allowed archives.test {group} history")).to_be_visible()
    assert teacher.goto(link).status == 404


def test_a_list_is_uploaded_switched_off_locked_and_removed(gateway, admin, technician, pupil, origin):
    url, group = origin.publish(OK, host="chess.origin.test"), admin.make_group(pupil)
    go_to(technician, "Category lists")
    technician.get_by_label("Name", exact=True).fill("Chess")
    technician.get_by_label("Or a file").set_input_files(
        {"name": "clubs.txt", "mimeType": "text/plain", "buffer": b"chess.origin.test\n"}
    )
    press(technician, "Add")
    expect(technician.get_by_text("chess 1")).to_be_visible()
    assert pupil.status(url) == 403
    technician.goto(f"/groups/strictness?group={group}")
    technician.get_by_role("switch", name="Chess").uncheck()
    press(technician, "Save")
    assert (pupil.status(url), gateway.pupil().status(url)) == (200, 403)
    go_to(technician, "Category lists")
    for button, status in (("Lock chess", 403), ("Remove chess", 200)):
        technician.get_by_role("region", name="chess").locator("summary").click()
        press(technician, button)
        assert pupil.status(url) == status


def test_a_failing_host_is_offered_and_then_shows_its_own_certificate(
    gateway, technician, pupil, sites_ca, secure_origin
):
    url = secure_origin.publish(OK, host="app.origin.test")
    pupil.tls = ssl.create_default_context(cafile=sites_ca.file)  # an app that knows no school
    with Database(Settings(data_dir=gateway.data_dir)).write() as connection:
        note_failures(connection, {"app.origin.test": 500, "poesia.internal": 500})
    with pytest.raises(ssl.SSLCertVerificationError):
        pupil.get(url)
    go_to(technician, "Do not decrypt")
    expect(technician.get_by_text("poesia.internal")).to_have_count(0)
    press(technician, "Do not decrypt app.origin.test")
    assert pupil.status(url) == 200
    press(technician, "Decrypt again app.origin.test")


def test_apples_ready_set_leaves_no_way_out_through_its_relay(technician):
    go_to(technician, "Do not decrypt")
    press(technician, "Do not decrypt Apple")
    expect(technician.get_by_text("In use", exact=True)).to_be_visible()
    press(technician, "Decrypt again Apple")
    go_to(technician, "Allow and deny")
    expect(technician.get_by_role("row", name="mask.icloud.com Denied Locked")).to_be_visible()


def test_the_dashboard_exports_and_a_pupils_records_are_exported_and_erased(
    technician, group, browser, origin
):
    open_page(browser).goto(url := origin.publish(BAD))
    technician.goto(f"/blocks?group=group:{group}")
    expect(technician.get_by_role("row", name="Pornography 1", exact=True)).to_be_visible()
    expect(technician.get_by_role("region", name="Most blocked sites")).to_contain_text("origin.test")
    with technician.expect_download() as log:
        technician.get_by_role("button", name="Export as CSV").click()
    assert log.value.path().read_text("utf-8-sig").splitlines()[1].endswith(f'"{url}"')

    go_to(technician, "Pupils and devices")
    technician.get_by_label("Pupil or device").fill("127.0.0.1")
    press(technician, "Show")
    with technician.expect_download() as records:
        technician.get_by_role("link", name="Export").click()
    assert url in [block["address"] for block in json.loads(records.value.path().read_text())["blocks"]]
    technician.get_by_label("cannot be undone").check()
    press(technician, "Erase")
    expect(technician.get_by_role("status")).to_contain_text("Erased for 127.0.0.1: Blocks (")
    go_to(technician, "Blocks")
    expect(technician.get_by_text(url.partition("://")[2])).to_have_count(0)


def test_the_set_up_page_tells_a_filtered_device(gateway, browser):
    device = open_page(browser)
    device.goto("http://poesia.internal/")
    expect(device.get_by_text("This device is filtered")).to_be_visible()
    script = device.evaluate("fetch('/proxy.pac').then(reply => reply.text())")
    proxy = device.context.new_page().evaluate(f"() => {{ {script} return FindProxyForURL('', 'a.test') }}")
    assert proxy == f"PROXY 127.0.0.1:{gateway.port}"


@pytest.mark.parametrize(
    ("route", "advice"),
    [
        ("--proxy-server=127.0.0.1:{port}", "does not trust the certificate"),
        ("--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1", "does not use the proxy"),
    ],
)
def test_the_set_up_page_tells_what_a_device_lacks(playwright, gateway, route, advice):
    executable = program("chromium", "chromium-browser", "google-chrome")
    with playwright.chromium.launch(
        executable_path=executable, args=[*QUIET, route.format(port=gateway.port)]
    ) as bare:
        device = bare.new_page()
        device.goto(f"http://127.0.0.1:{gateway.port}/")
        expect(device.get_by_text(advice)).to_be_visible()
