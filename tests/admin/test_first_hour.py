"""The checklist, lists and backups, on a gateway that starts empty."""

import io
import re
import zipfile

import pytest
from werkzeug.datastructures import FileStorage

from poesia.core.settings import Settings
from poesia.store.database import Database
from poesia.store.safeguarding import Lead, log_for_leads, remove_lead, save_lead
from support.gateway import Gateway, eventually
from support.origin import Origin
from support.pages import OK, like_ut1
from support.staff import NAME, PASSWORD, administrator, message


@pytest.fixture(scope="module")
def admin(tmp_path_factory, sites_ca):
    folder = tmp_path_factory.mktemp("first-hour")
    with Gateway(folder, trust_ca=sites_ca.file, allow_destination="127.0.0.1/32") as gateway:
        yield administrator(gateway)


@pytest.fixture
def database(admin):
    database = Database(Settings(data_dir=admin.gateway.data_dir))
    yield database
    database.close()


def ticked(admin):
    return set(re.findall(r'>([^<>]+)</a><span class="unseen">: Done', admin.get("/checklist").text))


def add_list(admin, path="/lists", **fields):
    """What the page says once the list has been read."""
    reply = admin.post(path, **fields)
    return message(reply) or eventually(lambda: message(admin.get("/lists")), 60)


def upload(content):
    return FileStorage(io.BytesIO(content), "list.txt")


def test_each_step_ticks_itself(admin, database, origin, secure_origin):
    assert ticked(admin) == set()
    assert 'phishing sites are not blocked. <a href="/lists">' in admin.get("/").text
    add_list(admin, name="harmless", file=upload(b"homework-answers.test"))
    assert "phishing sites are not blocked" in admin.get("/").text
    pupil = admin.gateway.pupil()

    def name_a_lead():
        with database.write() as connection:
            save_lead(connection, Lead(NAME, "lead@school.test"))

    for step, action in (
        ("first device", lambda: pupil.get(origin.publish(OK))),
        ("certificate", lambda: pupil.get(secure_origin.publish(OK))),
        ("groups", lambda: admin.do("/groups/new", name="5A")),
        ("teachers", lambda: admin.make_teacher("5A")),
        ("lists", lambda: add_list(admin, name="first", category="malware", file=upload(b"first.test"))),
        ("lead", name_a_lead),
        ("backup", lambda: admin.gateway.poesia("backup", str(admin.gateway.folder))),
    ):
        before = ticked(admin)
        action()
        assert [step in each for each in ticked(admin) - before] == [True], step
    assert "Everything is set up" in admin.get("/checklist").text
    assert "phishing sites are not blocked" not in admin.get("/").text


def test_a_subscription_follows_a_redirect_and_is_updated(admin, origin):
    pupil, page = admin.gateway.pupil(), origin.publish(OK, host="cards.origin.test")
    target = origin.publish(like_ut1(b"cards.origin.test"), "application/gzip")
    url = origin.publish(b"", status=302, headers={"Location": target})
    assert add_list(admin, name="Shared", category="folders", url=url) == "shared is in use."
    assert pupil.status(page) == 403
    assert add_list(admin, "/lists/update", list="shared") == "shared is in use."
    assert len(origin.requests_for(target)) == 2
    admin.do("/lists/remove", list="shared")
    assert pupil.status(page) == 200
    assert "Updated a list" in admin.get("/decisions").text


def test_a_list_is_replaced_only_when_that_is_asked_for(admin, origin):
    pupil, page = admin.gateway.pupil(), origin.publish(OK, host="old.origin.test")
    said = add_list(admin, name="own", file=upload(b"\xef\xbb\xbfold.origin.test\r\nnot a site!\r\n"))
    assert "1 line is not an address" in said
    assert "There is a list called own" in add_list(admin, name="Own", file=upload(b"new.test"))
    assert "could not be read" in add_list(admin, name="own", file=upload(b"???"), replace="on")
    assert pupil.status(page) == 403
    assert add_list(admin, name="own", file=upload(b"new.test"), replace="on") == "own is in use."
    assert pupil.status(page) == 200


def test_a_list_comes_only_from_where_pupils_may_go(admin, origin):
    with Origin(host="127.0.0.2") as closed:
        inside = closed.publish("a.test", "text/plain", host="127.0.0.2")
        for url in (inside, origin.publish(b"", status=302, headers={"Location": inside})):
            assert "not a public address" in add_list(admin, name="inside", url=url)
        assert closed.seen == []


def test_teachers_change_no_list_and_get_no_backup(admin):
    teacher = admin.make_teacher()
    for path in ("/lists", "/lists/recommended", "/lists/lock", "/lists/remove", "/backup", "/groups/age"):
        assert teacher.post(path, password=PASSWORD).status == 403, path
    assert 'href="/checklist"' not in teacher.get("/setup").text


@pytest.mark.parametrize("is_lead", [False, True])
def test_a_downloaded_backup_restores_and_holds_alerts_only_for_a_lead(admin, database, tmp_path, is_lead):
    with database.write() as connection:
        save_lead(connection, Lead(NAME, "")) if is_lead else remove_lead(connection, NAME)
        log_for_leads(connection, NAME, "Confidential")
    assert admin.post("/backup", password="a wrong password").status == 400
    (file := tmp_path / "saved.zip").write_bytes(admin.post("/backup", password=PASSWORD).body)
    with zipfile.ZipFile(file) as saved:
        assert any(b"Confidential" in saved.read(name) for name in saved.namelist()) is is_lead
    restored = Gateway(tmp_path)
    assert ("has no safeguarding alerts" in restored.poesia("restore", str(file))) is not is_lead
    assert restored.ca.read_bytes() == admin.gateway.ca.read_bytes()


def test_saving_categories_is_recorded_only_if_one_changed(admin):
    page = f"/groups/strictness?group={admin.make_group()}"
    admin.do(page)
    assert "Changed the categories" not in admin.get("/decisions").text
    admin.do(page, switches="hate")
    assert "Changed the categories" in admin.get("/decisions").text
