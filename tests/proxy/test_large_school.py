"""Several proxy processes, proxy sign-in, a filter taken out, and what a monitor sees."""

import base64
import json
import re
from concurrent.futures import ThreadPoolExecutor

import bcrypt
import pytest

from support.gateway import Gateway, eventually
from support.pages import BAD, OK, OK_TEXT, page


def entry(name, password):
    return f"{name}:{bcrypt.hashpw(password.encode(), bcrypt.gensalt(4)).decode()}\n"


@pytest.fixture(scope="module")
def school(tmp_path_factory, sites_ca):
    folder = tmp_path_factory.mktemp("school")
    (users := folder / "users").write_text(entry("Pupil1", "one") + entry("pupil2", "two"))
    with Gateway(
        folder, workers=2, proxy_users=users, skip_filter="self-label", trust_ca=sites_ca.file
    ) as running:
        yield running


def signed_in(school, credentials="Pupil1:one"):
    pupil = school.pupil()
    pupil.proxy_headers = {"Proxy-Authorization": f"Basic {base64.b64encode(credentials.encode()).decode()}"}
    return pupil


def metric(school, series):
    text = school.pupil().get(f"{school.admin_url}/metrics").text
    return sum(map(float, re.findall(rf"^{re.escape(series)}\S* (\S+)$", text, re.MULTILINE)))


def test_nobody_browses_without_the_right_password(school, origin, secure_origin):
    url = origin.publish(OK)
    for pupil in (school.pupil(), signed_in(school, "Pupil1:two"), signed_in(school, "nobody:one")):
        refusal = pupil.get(url)
        assert (refusal.status, refusal.headers["Proxy-Authenticate"][:5]) == (407, "Basic")
        with pytest.raises(OSError, match="407"):
            pupil.get(secure_origin.publish(OK))
    assert not origin.requests_for(url)
    assert school.pupil().status("http://poesia.internal/") == 200


def test_a_rule_follows_the_name_to_any_device(school, secure_origin):
    url = secure_origin.publish(BAD)
    school.poesia("allow", url, "--client", "PUPIL1")
    eventually(lambda: all(signed_in(school).status(url) == 200 for _ in range(5)))
    assert signed_in(school, "SCHOOL\\Pupil1:one").status(url) == 200
    assert signed_in(school, "pupil2:two").status(url) == 403


def test_a_new_user_needs_no_restart(school, origin):
    with (school.folder / "users").open("a") as users:
        users.write(entry("pupil3", "three"))
    assert signed_in(school, "pupil3:three").status(origin.publish(OK)) == 200


def test_a_filter_that_is_taken_out_does_not_run(school, pupil, origin):
    url = origin.publish(OK, headers={"Rating": "RTA-5042-1996-1400-1577-RTA"})
    assert (pupil.status(url), signed_in(school).status(url)) == (403, 200)


def test_a_class_spread_over_processes_costs_one_scoring(school, origin):
    url = origin.publish(page(f"{OK_TEXT} RIG-SLOW RIG-COUNT"))
    with ThreadPoolExecutor(30) as together:
        assert set(together.map(lambda _: signed_in(school).status(url), range(30))) == {200}
    assert (school.data_dir / "scorings").read_text().splitlines() == [url]


def test_a_monitor_sees_health_and_counts(school, origin):
    health = school.pupil().get(f"{school.admin_url}/health")
    assert (health.status, json.loads(health.body)) == (
        200,
        {"filters": True, "database": True, "disk": True},
    )
    series = 'poesia_verdicts_total{action="block",ground="failure"}'
    url = origin.publish(page("RIG-CRASH"))
    assert [signed_in(school).status(url) for _ in range(6)] == [503] * 6
    eventually(lambda: metric(school, series) == 6)
    assert metric(school, "poesia_stage_seconds_sum") > 0
