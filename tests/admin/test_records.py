"""Finding what is kept about a pupil, and acting on it."""

import html
import json
import re
import time
from datetime import date, timedelta

import pytest
from admin.test_answers import stored

from poesia.core.rule import Action
from poesia.core.verdict import Ground, Verdict
from poesia.store.block_counts import count_block
from poesia.store.blocks import log_block
from poesia.store.quarantine import Mail, hold
from support.pages import BAD
from support.staff import ask

DENIED = Verdict(Action.BLOCK, Ground.RULE)


def form_for(staff, reference):
    link = re.search(r'href="([^"]*)">Allow or deny it', staff.get(f"/why/{reference}").text)[1]
    page = staff.get(staff.gateway.admin_url + html.unescape(link)).text
    return re.search(r">([^>]*)</textarea>", page)[1], page


def test_only_a_whole_address_is_filled_in_for_a_rule(gateway, teacher, group, pupil, origin):
    logged = stored(gateway, lambda c: log_block(c, "p01", group, "http://blog.test/?p=12", DENIED))
    filled, page = form_for(teacher, logged)
    assert not filled and "The log has only <b>http://blog.test/</b>" in page
    url = origin.publish(BAD) + "?p=12"
    assert form_for(teacher, ask(pupil, url))[0] == url


@pytest.mark.parametrize("path", ["/blocks", "/blocks/export"])
def test_the_log_is_searched_for_everyone_of_a_name(gateway, admin, path):
    references = []
    for client, name in (("twin1", "Ana Gil"), ("twin2", "Ana Gil"), ("other", "Ana Paz")):
        admin.do("/pupils", client=client, name=name)
        references.append(
            stored(gateway, lambda c, who=client: log_block(c, who, "", "http://a.test/", DENIED))
        )
    found = admin.get(f"{path}?client=ana+gil").text
    assert [reference in found for reference in references] == [True, True, False]
    for field in ("client", "kind", "group"):
        reply = admin.get(f"{path}?{field}={'x' * 300}")
        assert reply.status == 200 and references[0] not in reply.text


@pytest.mark.parametrize(("action", "client"), [("release", "sender1"), ("delete", "sender2@school.test")])
def test_a_decision_on_a_pupils_mail_is_among_their_records(gateway, admin, action, client):
    name = client.partition("@")[0]
    admin.do("/pupils", client=client)
    mail = Mail(f"{name.title()}@school.test", ("p01@school.test",), b"")
    stored(gateway, lambda c: hold(c, mail, DENIED))
    admin.do(f"/quarantine/{mail.digest()}/{action}")
    assert len(json.loads(admin.get(f"/pupils/records/export?whose={client}").text)["decisions"]) == 1
    admin.do("/pupils/records/erase", whose=client, sure="on")
    assert name not in admin.get("/decisions/export").text.casefold()

    strangers = Mail(f"{name}@outside.test", ("p01@school.test",), b"")
    stored(gateway, lambda c: hold(c, strangers, DENIED))
    admin.do(f"/quarantine/{strangers.digest()}/{action}")
    admin.do("/pupils", client=f"new-{name}")  # which files what was nobody's under its sign-in's owner
    theirs = json.loads(admin.get(f"/pupils/records/export?whose={client}").text)
    assert "outside.test" not in str(theirs)


def test_the_dashboard_counts_the_chosen_days(gateway, admin):
    group, today = admin.make_group(), date.today()
    for site in ("a.test", "www.b.test", "b.test"):
        stored(gateway, lambda c, site=site: log_block(c, "counted", group, f"http://{site}/", DENIED))
    for days_ago in (3, 10):
        stored(gateway, lambda c, ago=days_ago: count_block(c, time.time() - ago * 86400, group, "rule"))

    def shown(first, last):
        dates = f"from={today - timedelta(first)}&until={today - timedelta(last)}"
        page = admin.get(f"/blocks?group=group:{group}&{dates}").text
        ranked = re.findall(r">([ab].test)</a></th>\s*<td>(\d+)", page)
        return int(re.search(r"<dt>Blocks</dt><dd>(\d+)", page)[1]), ranked

    assert shown(6, -1) == (4, [("b.test", "2"), ("a.test", "1")])
    assert shown(12, 2) == (2, [])
    assert shown(2, 12) == (0, [])
    assert admin.get("/blocks?from=0001-01-01&until=9999-12-31").status == 200
