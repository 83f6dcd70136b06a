"""Every message is there in every language."""

import re
import runpy
import shutil
import subprocess
from types import SimpleNamespace

import pytest
from babel.messages.pofile import read_po

from poesia.webadmin import i18n
from poesia.webadmin.i18n import CATALOGUES, _, best_language, in_markup, ngettext, speaking
from poesia.webadmin.rendering import TEMPLATES
from support.gateway import BIN, ROOT

COMPLETE = ("es", "fr", "it")


def pybabel(*arguments):
    subprocess.run([BIN / "pybabel", "-q", *arguments], cwd=ROOT, check=True)


def messages(file):
    with file.open("rb") as source:
        return {each.id: each for each in read_po(source) if each.id}


def forms(words):
    return [words] if isinstance(words, str) else list(words)


def placeholders(text):
    return sorted(re.findall(r"%\(\w+\)s|%", text)) if "%(" in text else []


@pytest.fixture(scope="module")
def template(tmp_path_factory):
    file = tmp_path_factory.mktemp("locales") / "messages.pot"
    pybabel("extract", "-F", "pyproject.toml", "-o", file, "webadmin", "digest", "channels")
    return file


@pytest.mark.parametrize("language", COMPLETE)
def test_every_message_is_translated_and_none_is_left_over(template, language):
    found = messages(CATALOGUES[language]).values()
    assert {each.id for each in found if all(forms(each.string)) and not each.fuzzy} == set(
        messages(template)
    )


@pytest.mark.parametrize("language", CATALOGUES)
def test_a_translation_keeps_the_placeholders(language):
    for message in messages(CATALOGUES[language]).values():
        for translation in filter(None, forms(message.string)):
            assert placeholders(translation) == placeholders(forms(message.id)[-1]), message.id


@pytest.mark.parametrize(
    ("language", "count", "words"),
    [("en", 0, "0 days"), ("en", 1, "1 day"), ("fr", 0, "0 jour"), ("it", 12000, "12.000 giorni")],
)
def test_plurals_follow_the_languages_own_rule(language, count, words):
    with speaking(language):
        assert ngettext("%(num)s day", "%(num)s days", count) == words


def test_a_language_is_added_by_its_catalogue_alone(template, tmp_path):
    shutil.copy(i18n.__file__, tmp_path)
    pybabel("init", "-i", template, "-d", tmp_path / "locales", "-l", "pt_BR")
    file = tmp_path / "locales" / "pt_BR" / "LC_MESSAGES" / "messages.po"
    file.write_text(file.read_text().replace('msgid "Save"\nmsgstr ""', 'msgid "Save"\nmsgstr "Salvar"'))
    copy = SimpleNamespace(**runpy.run_path(tmp_path / "i18n.py"))
    assert copy.language_names() == {"en": "English", "pt-BR": "Português (Brasil)"}
    with copy.speaking("pt, en;q=0.5"):
        assert (copy._("Save"), copy._("Remove")) == ("Salvar", "Remove")
        assert copy.ngettext("%(num)s day", "%(num)s days", 1200) == "1.200 days"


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
