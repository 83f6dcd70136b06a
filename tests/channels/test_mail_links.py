"""Which links hold a message, and what its headers cannot excuse."""

import asyncio
import time
from types import SimpleNamespace

import pytest
from click.testing import CliRunner

from poesia.channels.mail.judging import judge_mail
from poesia.cli.lists import lists
from poesia.core.rule import EVERY_SITE, Action, Rule
from poesia.core.school import Group, School
from poesia.core.settings import Settings
from poesia.engine.engine import Engine
from poesia.engine.gate import Gate
from support.mail import message
from support.pages import BAD_TEXT, OK_TEXT, RUDE_TEXT

LISTS = {"dating": "both.test\ndates.test", "pornography": "both.test\nlisted.test", "illegal": "sealed.test"}


@pytest.fixture(scope="module")
def judge(tmp_path_factory):
    folder = tmp_path_factory.mktemp("links")
    for category, hosts in LISTS.items():
        (file := folder / f"{category}.txt").write_text(hosts)
        arguments = ["import", str(file), "--category", category, "--data-dir", str(folder / "data")]
        arguments += ["--locked"] * (category == "illegal")
        assert CliRunner().invoke(lists, arguments).exit_code == 0
    engine = Engine(Settings(data_dir=folder / "data"))

    def judge(text, rule, group, header=b""):
        gate = Gate(engine, SimpleNamespace(current=School(rules=(rule,) if rule else ())))
        return runner.run(judge_mail(gate, header + bytes(message(text)), [group]))[0][group.name]

    with asyncio.Runner() as runner:
        runner.run(engine.__aenter__())
        yield judge
        runner.run(engine.__aexit__())


@pytest.mark.parametrize(
    ("site", "rule", "category"),
    [
        ("listed.test", None, "pornography"),
        ("listed.test", Rule(Action.BLOCK, "listed.test"), "pornography"),
        ("listed.test", Rule(Action.BLOCK, EVERY_SITE, expires=time.time() + 86400), "pornography"),
        ("listed.test", Rule(Action.ALLOW, "listed.test"), ""),
        ("sealed.test", Rule(Action.ALLOW, "sealed.test"), "illegal"),
        ("both.test", None, "pornography"),
        ("dates.test", None, ""),
        ("shop.test", Rule(Action.BLOCK, "shop.test"), ""),
    ],
)
@pytest.mark.parametrize("group", [Group(), Group(costs={"dating": 1})])
def test_only_a_permission_excuses_a_harmful_link(judge, site, rule, category, group):
    verdict = judge(f"{OK_TEXT} http://{site}/", rule, group)
    assert (verdict.allowed, verdict.category) == (not category, category)


@pytest.mark.parametrize(
    "wrapper",
    [
        "https://eur01.safelinks.protection.outlook.com/?url=https%3A%2F%2F{}%2F&data=05%7C02",
        "https://www.google.com/url?q=https://{}/&amp;sa=D",
        "https://urldefense.com/v3/__https://{}/__;!!Ab$",
    ],
)
def test_a_wrapper_hides_no_link_even_where_it_is_allowed(judge, wrapper):
    for rule in (None, Rule(Action.ALLOW, wrapper.split("/")[2])):
        assert judge(f"{OK_TEXT} {wrapper.format('listed.test')}", rule, Group()).category == "pornography"
        assert judge(f"{OK_TEXT} {wrapper.format('shop.test')}", rule, Group()).allowed


def test_a_mirror_given_two_addresses_cannot_be_judged(judge):
    link = "https://translate.google.com/translate?u=http://listed.test/&u=http://shop.test/"
    assert not judge(f"{OK_TEXT} {link}", None, Group()).judged


@pytest.mark.parametrize("header", [b"In-Reply-To: <1@b.test>\r\n", b"List-Post: <mailto:a@b.test>\r\n"])
@pytest.mark.parametrize("text", [BAD_TEXT, RUDE_TEXT], ids=["pornography", "abuse"])
def test_a_forged_conversation_excuses_no_plain_case(judge, header, text):
    assert not judge(text, None, Group(), header).allowed
