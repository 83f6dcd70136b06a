"""Teachers act on their own groups, and nobody else acts at all."""

import re

import pytest
from click.testing import CliRunner

from poesia.cli.main import main
from poesia.core.settings import Settings
from poesia.webadmin.apps import admin_app
from poesia.webadmin.services import Services
from support.gateway import eventually
from support.pages import BAD, OK
from support.staff import NAME, PASSWORD, Staff, ask, message

OPEN = {
    "sign-in",
    "sign-out",
    "welcome",
    "held",
    "setup",
    "poesia-ca.crt",
    "proxy.pac",
    "wpad.dat",
    "health",
    "metrics",
}
FOR_TEACHERS = {"", "requests", "sites", "lesson", "why", "blocks", "adults", "quarantine", "password"}


def routes(leaving_out):
    for route in admin_app(Services(Settings(), None, None, "secret", None)).url_map.iter_rules():
        if route.rule.split("/")[1] not in leaving_out:
            yield from (
                (method, re.sub("<.*?>", "1", route.rule)) for method in route.methods & {"GET", "POST"}
            )


def send(staff, method, path):
    return staff.get(path) if method == "GET" else staff.post(path)


def rule_ids(staff, site):
    return re.findall(r'name="rules" value="([^"]*)"', staff.get(f"/sites?q={site}").text)


def test_every_other_page_needs_a_sign_in(gateway):
    stranger = Staff(gateway)
    for method, path in [*routes(OPEN), ("GET", "/digest/")]:
        assert send(stranger, method, path).headers.get("Location", "").startswith("/sign-in"), path


def test_every_other_page_is_closed_to_teachers(teacher):
    assert {path: send(teacher, method, path).status for method, path in routes(OPEN | FOR_TEACHERS)} == {
        path: 403 for _, path in routes(OPEN | FOR_TEACHERS)
    }


def test_a_teacher_neither_sees_nor_answers_another_group(gateway, admin, teacher, pupil, origin):
    other = admin.make_group(pupil)
    reference = ask(pupil, origin.publish(BAD))
    admin.do("/sites", sites="theirs.test", who=f"group:{other}", action="block")
    for path in ("/", "/blocks", "/blocks/export", f"/blocks?client={pupil.address}", "/sites"):
        assert reference not in (text := teacher.get(path).text) and "theirs.test" not in text
    assert reference in admin.get("/").text
    attempts = [
        teacher.post("/requests", references=reference, answer="allowed"),
        teacher.post("/sites", sites="a.test", who=f"group:{other}", action="allow"),
        teacher.post("/sites", sites="a.test", who="everyone", action="allow"),
        teacher.post("/sites/remove", rules=rule_ids(admin, "theirs.test")),
        teacher.post("/lesson", sites="a.test", group=other),
        teacher.post("/lesson/end", group=other),
        teacher.post("/why", address="a.test", group=other),
        teacher.get(f"/blocks?group=group:{other}"),
    ]
    assert [reply.status for reply in attempts] == [403] * len(attempts)
    assert teacher.get(f"/why/{reference}").status == 404
    for_their_pupil = teacher.post(
        "/sites", sites="a.test", who="client", client=pupil.address, action="allow"
    )
    assert "not in one of your groups" in message(for_their_pupil)


def test_the_teacher_of_ungrouped_pupils_cannot_allow_for_everyone(admin, pupil, origin):
    reference = ask(pupil, origin.publish(BAD))
    teacher = admin.make_teacher("")
    assert teacher.post("/requests", references=reference, answer="allowed", who="group").status == 403
    assert "Allowed" in teacher.do("/requests", references=reference, answer="allowed")


def test_a_rule_for_an_ungrouped_pupil_holds_in_no_other_group(admin, pupil, origin):
    asked, typed = origin.publish(BAD), origin.publish(BAD)
    teacher = admin.make_teacher("")
    teacher.do("/requests", references=ask(pupil, asked), answer="allowed")
    teacher.do("/sites", sites=f"{typed} ungrouped.test", who="client", client=pupil.address, action="allow")
    eventually(lambda: pupil.status(asked) == pupil.status(typed) == 200)
    teacher.do("/sites/remove", rules=rule_ids(teacher, "ungrouped.test"))
    assert not rule_ids(admin, "ungrouped.test")
    admin.make_group(pupil)
    eventually(lambda: pupil.status(asked) == pupil.status(typed) == 403)


def test_a_locked_rule_cannot_be_lifted(admin, teacher, group, pupil, origin):
    url = origin.publish(BAD, host="locked.origin.test")
    reference = ask(pupil, url)
    admin.do("/sites", sites="locked.origin.test", who=f"group:{group}", action="block", locked="on")
    assert "locked" in message(teacher.post("/requests", references=reference, answer="allowed"))
    assert "locked" in message(teacher.post("/sites", sites=url, who=f"group:{group}", action="allow"))
    assert teacher.post("/sites/remove", rules=rule_ids(admin, "locked.origin.test")).status == 403
    assert teacher.post("/sites", sites=url, who=f"group:{group}", action="allow", locked="on").status == 403
    assert "A teacher cannot open this one" in pupil.get(url).text


def test_a_teacher_needs_leave_for_adult_mode(admin, teacher, group, pupil):
    assert "offers adult mode" in message(teacher.post("/adults", client=pupil.address))
    admin.do(f"/groups/edit?group={group}", offers_adult_mode="on")
    assert "is on" in teacher.do("/adults", client=pupil.address)


def test_a_removed_group_takes_its_rules_and_teachers_along(admin, pupil, origin):
    url, group = origin.publish(OK), admin.make_group(pupil)
    teacher = admin.make_teacher(group)
    teacher.do("/sites", sites="*", who=f"group:{group}", action="block", length="always")
    eventually(lambda: pupil.status(url) == 403)
    admin.do(f"/groups/remove?group={group}")
    admin.do("/groups/new", name=group, networks=pupil.address)
    assert pupil.status(url) == 200
    assert teacher.post("/lesson", sites="a.test", group=group).status == 403


def test_a_removed_account_is_signed_out_and_an_administrator_cannot_remove_their_own(admin):
    teacher = admin.make_teacher()
    admin.do("/accounts/remove", account=teacher.name)
    assert teacher.get("/").status == 303
    assert admin.post("/accounts/remove", account=NAME).status == 403
    assert admin.post(f"/accounts/edit?account={NAME}").status == 403


def test_changing_a_password_needs_the_old_one_and_ends_other_sessions(gateway, admin):
    teacher, elsewhere = admin.make_teacher(), Staff(gateway)
    elsewhere.sign_in(teacher.name)
    assert teacher.post("/password", current="a wrong guess", password="another long one").status == 401
    teacher.do("/password", current=PASSWORD, password="another long one")
    assert (teacher.get("/").status, elsewhere.get("/").status) == (200, 303)


def test_a_password_is_reset_from_the_shell(gateway, admin):
    def reset(name, password):
        command = ["password", name, "--data-dir", str(gateway.data_dir)]
        return CliRunner().invoke(main, command, input=f"{password}\n{password}\n")

    teacher = admin.make_teacher()
    assert "10 characters" in reset(teacher.name, "short").output
    assert NAME in reset("nobody", PASSWORD).output
    assert reset(teacher.name.upper(), "a brand new password").exit_code == 0
    assert teacher.get("/").status == 303
    assert teacher.sign_in(teacher.name, "a brand new password").status == 303


@pytest.mark.parametrize(
    ("wanted", "reached"), [("/sites", "/sites"), ("//other.test", "/"), ("/%5Cother.test", "/")]
)
def test_signing_in_leads_back_only_to_the_admin(gateway, admin, wanted, reached):
    reply = Staff(gateway).post(f"/sign-in?next={wanted}", name=NAME, password=PASSWORD)
    assert reply.headers["Location"] == reached


def test_a_teacher_is_offered_and_told_of_no_pupil_of_another_group(admin, teacher, group):
    admin.do("/pupils", client="elsewhere", name="Other Pupil", group=admin.make_group())
    admin.do("/pupils", client="elsewhere", group=" ")  # the form's default moves nobody
    admin.do("/sites", sites="told.test", who="client", client="Other Pupil", action="block")
    assert "still win" not in teacher.do("/sites", sites="told.test", who=f"group:{group}", action="allow")
    assert not any("Other Pupil" in teacher.get(path).text for path in ("/sites", "/blocks", "/adults"))
    assert "Other Pupil · Class" in admin.get("/sites").text


def test_the_shell_knows_pupils_by_name_and_says_what_still_wins(gateway, admin, group):
    admin.do("/pupils", client="by.name", name="Shell Pupil", group=group)
    gateway.poesia("allow", "shell.test", "--client", "shell pupil")
    assert "still wins: Allowed the site shell.test for Shell Pupil" in gateway.poesia(
        "deny", "shell.test", "--group", group, "--keep-permissions"
    )
    assert "This ends: Allowed" in gateway.poesia("deny", "shell.test", "--group", group)
    gateway.poesia("deny", "shell.test", "--client", "by.name")
    gateway.poesia("allow", "https://shell.test/page", "--group", group)
    checked = ["check", "--address-only", "--client", "Shell Pupil", "https://shell.test/page"]
    assert not gateway.shell(*checked)
    assert "No listed pupil" in gateway.poesia("deny", "shell.test", "--client", "Shel Pupil")
