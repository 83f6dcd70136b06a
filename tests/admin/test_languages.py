"""Every message is there in every language."""

import ast
import re
import tomllib

import jinja2
import pytest

from poesia.webadmin.i18n import LANGUAGES, _, best_language, in_markup, speaking
from poesia.webadmin.rendering import TEMPLATES
from support.gateway import ROOT

FOLDERS = (ROOT / "webadmin", ROOT / "digest", ROOT / "channels")


def files(pattern):
    return [file for folder in FOLDERS for file in sorted(folder.rglob(pattern))]


def messages_used():
    for file in files("*.py"):
        for node in ast.walk(ast.parse(file.read_text())):
            is_marked = isinstance(node, ast.Call) and getattr(node.func, "id", "") in ("_", "N_", "ngettext")
            if is_marked and isinstance(node.args[0], ast.Constant):
                yield node.args[0].value
    for file in files("templates/**/*.*"):
        for call in jinja2.Environment().parse(file.read_text()).find_all(jinja2.nodes.Call):
            if getattr(call.node, "name", "") == "_" and isinstance(call.args[0], jinja2.nodes.Const):
                yield call.args[0].value


def entries():
    return [entry for file in files("locales/*.toml") for entry in tomllib.loads(file.read_text()).items()]


def placeholders(text):
    return sorted(re.findall(r"%\(\w+\)s|%", text)) if "%(" in text else []


def test_every_message_is_in_a_catalogue():
    assert set(messages_used()) - set(dict(entries())) == set()


def test_every_entry_has_each_language_with_the_same_placeholders():
    for message, translations in entries():
        assert set(translations) == set(LANGUAGES) - {"en"}, message
        for translation in translations.values():
            assert translation and placeholders(translation) == placeholders(message), message


@pytest.mark.parametrize(
    ("header", "language"),
    [
        ("", "en"),
        ("it-CH, en;q=0.5", "it"),
        ("de, fr;q=0.8, en;q=0.7", "fr"),
        ("es-419", "es"),
        ("fr;q=0, *", "en"),
    ],
)
def test_the_browsers_first_known_language_is_spoken(header, language):
    assert best_language(header) == language


def test_values_stay_text_in_a_page():
    with speaking("it"):
        assert _("Missing: %(name)s", name="<b>") == "Manca: <b>"
        assert in_markup("Missing: %(name)s", name="<b>") == "Manca: &lt;b&gt;"


def test_a_template_is_not_left_in_its_first_readers_language():
    template = TEMPLATES.from_string("{{ 'hate' | category_name }}")
    with speaking("fr"):
        assert template.render() == "haine"
