"""Pupils as people, in Chromium: their devices, their records, and finding them by name."""

import json
from datetime import date, timedelta

from browser.test_every_page import faults
from playwright.sync_api import expect

from support.browser import go_to, press
from support.pages import BAD, OK, RUDE
from support.staff import ask


def open_row(technician, link, name):
    go_to(technician, "Pupils and devices")
    technician.get_by_role("link", name=f"{link} {name}").click()


def exported(technician, name):
    open_row(technician, "Records", name)
    with technician.expect_download() as records:
        technician.get_by_role("link", name="Export").click()
    return [block["address"] for block in json.loads(records.value.path().read_text())["blocks"]]


def test_a_laptop_passes_on_without_its_records(admin, technician, group, pupil, origin):
    admin.do("/pupils", client=pupil.address, name="First Holder", group=group)
    admin.do("/pupils", client="second.holder", name="Second Holder", group=group)
    pupil.get(first := origin.publish(BAD))
    open_row(technician, "Edit", "Second Holder")
    technician.get_by_label("Sign-ins").fill(f"second.holder\n{pupil.address}")
    press(technician, "Save")
    expect(technician.get_by_role("alert")).to_contain_text("belongs to First Holder")
    technician.get_by_label("Hand these over").check()
    press(technician, "Save")
    expect(technician.get_by_role("status")).to_contain_text("was taken from First Holder")
    pupil.get(second := origin.publish(RUDE))

    assert (exported(technician, "First Holder"), exported(technician, "Second Holder")) == (
        [first],
        [second],
    )
    technician.goto(f"/blocks?client={pupil.address}")
    expect(technician.get_by_role("row", name="Pornography First Holder")).to_be_visible()
    expect(technician.get_by_role("row", name="Second Holder")).to_have_count(1)


def test_erasure_by_name_covers_the_device_says_what_went_and_leaves_no_trace(
    gateway, admin, technician, group, pupil, origin
):
    pupil.get(origin.publish(BAD, path="/of-an-unknown-holder"))
    admin.do("/pupils", client=f"leaver, {pupil.address}", name="Zoé Leaver", group=group)
    ask(pupil, origin.publish(BAD, path="/of-the-leaver"), "A reason to be erased")
    go_to(technician, "Pupils and devices")
    technician.get_by_label("Pupil or device").fill("zoe leaver")
    press(technician, "Show")
    for tick in ("has left", "cannot be undone"):
        technician.get_by_label(tick).check()
    press(technician, "Erase")

    expect(technician.get_by_role("status")).to_contain_text(
        "Erased for Zoé Leaver: Blocks (1), Requests (1)"
    )
    expect(technician.get_by_role("status")).to_contain_text("who then had the device: 1")
    stored = b"".join(file.read_bytes() for file in gateway.data_dir.glob("poesia.sqlite*"))
    assert b"/of-an-unknown-holder" in stored
    assert [text for text in (b"leaver", b"Leaver", b"reason to be erased") if text in stored] == []


def test_a_rule_and_adult_mode_hold_for_the_pupil_who_is_picked(admin, technician, group, pupil, origin):
    admin.do("/pupils", client=f"picked, {pupil.address}", name="Picked Pupil", group=group)
    go_to(technician, "Allow and deny")
    choice = technician.locator("datalist option[value^='Picked Pupil']").get_attribute("value")
    technician.get_by_label("Sites or pages").fill(url := origin.publish(OK))
    technician.get_by_label("For whom").select_option(label="One pupil or device")
    technician.get_by_label("Pupil or device", exact=True).fill(choice)
    press(technician, "Deny")
    go_to(technician, "Adult mode")
    technician.get_by_label("Pupil or device").fill("Picked Pupil")
    press(technician, "Start")
    assert (pupil.status(url), pupil.status(origin.publish(RUDE))) == (403, 200)
    press(technician, "End now Picked Pupil")
    assert pupil.status(origin.publish(RUDE)) == 403


def test_correcting_a_name_or_renaming_a_group_moves_nobody(admin, technician, pupil, origin):
    group = admin.make_group(preset="adult")
    teacher = admin.make_teacher(group)
    admin.do("/pupils", client=pupil.address, name="Mispelt Name", group=group)
    open_row(technician, "Edit", "Mispelt Name")
    technician.get_by_label("Name", exact=True).fill("Corrected Name")
    press(technician, "Save")
    technician.goto(f"/groups/edit?group={group}")
    technician.get_by_label("Name", exact=True).fill("Renamed class")
    press(technician, "Save")
    assert pupil.status(origin.publish(RUDE)) == 200
    ask(pupil, origin.publish(BAD))
    assert all(text in teacher.get("/").text for text in ("Corrected Name", "Renamed class"))


def test_the_log_is_searched_by_part_of_a_name_by_date_and_by_an_absent_category(
    admin, technician, group, pupil, origin
):
    admin.do("/pupils", client=pupil.address, name="Inés Sought-Name", group=group)
    pupil.get(origin.publish(BAD))
    row = technician.get_by_role("row", name="Inés Sought-Name")
    go_to(technician, "Blocks")
    technician.get_by_label("Pupil or device").fill("ines soug")
    for days, count in ((2, 0), (-2, 1)):
        technician.get_by_label("From").fill(str(date.today() + timedelta(days)))
        press(technician, "Show")
        expect(row).to_have_count(count)
    expect(row).to_contain_text(str(date.today().year))
    technician.goto("/blocks?client=ines&kind=piracy")
    with technician.expect_download() as log:
        technician.get_by_role("button", name="Export as CSV").click()
    assert len(log.value.path().read_text("utf-8-sig").splitlines()) == 1


def test_an_import_is_previewed_and_corrected_before_it_changes_anything(admin, technician, pupil, origin):
    young = admin.make_group(preset="primary")
    admin.do("/pupils", client="i.moves", name="Will Move", group=admin.make_group())
    rows = [
        "Student Name,Laptop,Login,Year group",
        f"Noé Muñoz,{pupil.address},i.noe,{young}x",
        f"Will Move,,i.moves,{young.upper()}",
        f"One Twin,,i.twin,{young}",
        f"Other Twin,,i.twin,{young}",
    ]
    sheet = {"name": "a.csv", "mimeType": "text/csv", "buffer": "\r".join(rows).encode("mac_roman")}
    go_to(technician, "Pupils and devices")
    technician.get_by_label("CSV or .xlsx file").set_input_files(sheet)
    press(technician, "Preview")
    for text in ("choose another encoding: NoŽ Mu–oz", "sign-ins do nothing", f"Did you mean {young}?"):
        expect(technician.get_by_text(text)).to_be_visible()
    expect(technician.get_by_label(f"{young}x")).to_have_value("new:primary")
    expect(technician.locator("#moved")).to_contain_text(f"→ {young}")
    expect(technician.locator("#ignored")).to_contain_text("Line 5: i.twin is given to two pupils")
    assert faults(technician) == []

    technician.get_by_label("Encoding").select_option(label="Mac Roman")
    technician.get_by_label("Laptop").select_option(label="Device's IP address")
    technician.get_by_label(f"{young}x").select_option(label=young)
    press(technician, "Import")
    expect(technician.get_by_role("alert")).to_contain_text("Check the preview again")
    expect(technician.locator("#added")).to_contain_text(f"Noé Muñoz{pupil.address}, i.noe{young}")
    assert "i.noe" not in admin.get("/pupils").text
    press(technician, "Import")
    expect(technician.get_by_role("status")).to_have_text(
        "Added: 1. Moved: 1. Otherwise changed: 0. Lines ignored: 2."
    )
    assert young in pupil.get("http://origin.test/.poesia/check").text
    assert f"{young}x" not in admin.get("/groups").text
