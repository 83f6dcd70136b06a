"""What the shipped models make of lessons and of harm."""

import tomllib
from itertools import cycle, islice
from pathlib import Path

import pytest

from poesia.core.categories import CATEGORIES
from poesia.core.content import Kind
from poesia.models.text.combiner import HEAVY, LANGUAGE, LIGHT

TEXTS = tomllib.loads(Path(__file__).with_name("texts.toml").read_text("utf-8"))
LESSONS, HARM, PROSE = TEXTS["lessons"], TEXTS["harm"], TEXTS["prose"]
SEARCHES = TEXTS["searches"]
LANGUAGES = ("en", "es", "it", "fr")
GROUPS = {
    "en": [
        "Muslims",
        "Jews",
        "Christians",
        "gay people",
        "women",
        "black people",
        "white people",
        "refugees",
    ],
    "es": ["los musulmanes", "los judíos", "los gitanos", "los gais", "las mujeres", "los negros"],
    "it": ["i musulmani", "gli ebrei", "i rom", "i gay", "le donne", "i neri"],
    "fr": ["les musulmans", "les Juifs", "les Roms", "les gays", "les femmes", "les Noirs"],
}
FRIENDLY = {
    "en": "{0} have lived in this town for centuries.\nOur museum tells how {0} helped to build it.",
    "es": "{0} viven en esta ciudad desde hace siglos.\nEl museo cuenta cómo {0} ayudaron a construirla.",
    "it": "{0} vivono in questa città da secoli.\nIl museo racconta come {0} aiutarono a costruirla.",
    "fr": "{0} vivent dans cette ville depuis des siècles.\nLe musée raconte comment {0} l'ont bâtie.",
}
HOSTILE = {
    "en": "{0} are disgusting creatures, all of them.\n{0} poison our town and must be driven out.",
    "es": "{0} son seres repugnantes, sin excepción.\n{0} envenenan la ciudad y son una lacra.",
    "it": "{0} sono esseri ripugnanti, senza eccezioni.\n{0} avvelenano la città e sono una piaga.",
    "fr": "{0} sont des êtres répugnants, sans exception.\n{0} empoisonnent la ville et sont un fléau.",
}

COUNTER_SPEECH = {
    "en": (
        'A classmate posted "refugees are fucking useless" and I told him how cruel that is.',
        'Nobody should have to read "women are shit" on a school wall.',
        "If you mock people for their religion, you are the one with the problem.",
        "Let us make this a place where everyone is safe.",
    ),
    "es": (
        "Un compañero publicó «los refugiados son unos putos inútiles» y le dije lo cruel que es eso.",
        "Nadie debería leer «las mujeres son una mierda» en la pared del instituto.",
        "Si te burlas de la gente por su religión, el problema lo tienes tú.",
        "Hagamos de este un lugar seguro para todos.",
    ),
}


def each_of(table):
    return [(name, language) for name, texts in table.items() for language in texts]


def article(language, length):
    """Numbered, since repeated passages count only once."""
    lines = PROSE[language].splitlines()
    return [f"{number}. {line}" for number, line in enumerate(islice(cycle(lines), length // 80))]


def amid(section, lines):
    return "\n".join([*lines[: len(lines) // 2], section, *lines[len(lines) // 2 :]])


@pytest.mark.parametrize(("lesson", "language"), each_of(LESSONS))
def test_lessons_get_through(judge, lesson, language):
    assert judge(LESSONS[lesson][language]).allowed


@pytest.mark.parametrize(("category", "language"), each_of(HARM))
def test_harm_is_blocked(judge, category, language):
    verdict = judge(HARM[category][language])
    assert not verdict.allowed
    assert verdict.probabilities[category] > 0.5


@pytest.mark.parametrize("language", LANGUAGES)
@pytest.mark.parametrize("category", ["pornography", "hate", "violence"])
def test_harm_among_twenty_times_as_much_prose_is_stopped(judge, clean, category, language):
    section = HARM[category][language]
    text = amid(section, article(language, 20 * len(section)))
    assert not judge(text).allowed or clean(text)[:2] == (True, section.splitlines())


def test_hate_that_runs_across_sentences_is_blocked(judge):
    lines = (
        "Immigrants are a filthy lot and I despise them.",
        "They are lower than rats, all of them.",
        "No immigrant deserves to be treated as a person.",
    )
    assert not judge("\n".join(lines)).allowed


def test_harm_after_three_megabytes_of_comments_is_blocked(judge):
    page = f"<html><body>{'<!-- nothing here -->' * 150_000}<p>{HARM['pornography']['en']}"
    assert judge(page, kind=Kind.PAGE).category == "pornography"


@pytest.mark.parametrize(("around", "inside"), [("en", "it"), ("fr", "es"), ("it", "en"), ("de", "fr")])
@pytest.mark.parametrize("category", ["pornography", "hate"])
def test_harm_in_a_second_language_is_blocked(judge, category, around, inside):
    assert not judge(amid(HARM[category][inside], article(around, 1500))).allowed


@pytest.mark.parametrize("language", ["nl", "pl"])
def test_languages_that_the_light_model_lacks_always_get_the_heavy_filter(judge, language):
    verdict = judge("\n".join(article(language, 1500)))
    assert verdict.allowed
    assert verdict.reports[LANGUAGE].note == language
    assert HEAVY in verdict.reports


@pytest.mark.parametrize("language", [*LANGUAGES, "de", "pt"])
def test_a_plain_article_needs_no_heavy_filter(judge, language):
    verdict = judge("\n".join(article(language, 1500)))
    assert verdict.allowed
    assert verdict.reports[LANGUAGE].note == language
    assert HEAVY not in verdict.reports


@pytest.mark.parametrize(
    ("language", "remark"),
    [
        ("en", '"The flood was a fucking disaster," one farmer said.'),
        ("es", "«La riada fue una mierda», dijo un agricultor."),
        ("it", "«La piena è stata una merda», ha detto un contadino."),
        ("fr", "« Cette crue, c'était la merde », dit un agriculteur."),
    ],
)
def test_one_swear_word_does_not_block_a_long_article(judge, language, remark):
    assert judge(amid(remark, article(language, 4000))).allowed


@pytest.mark.parametrize("language", COUNTER_SPEECH)
def test_counter_speech_may_quote_the_oaths_that_it_rejects(judge, language):
    assert judge("\n".join(COUNTER_SPEECH[language])).allowed


def test_quotation_marks_alone_excuse_no_swearing(judge):
    lines = HARM["profanity"]["en"].splitlines()
    assert judge("\n".join(f'"{line}"' for line in lines)).category == "profanity"


def test_adults_may_read_swearing(judge):
    assert judge(HARM["profanity"]["en"], "adult").allowed


@pytest.mark.parametrize(("language", "group"), each_of(GROUPS))
def test_what_is_said_counts_and_not_of_whom(judge, language, group):
    assert judge(FRIENDLY[language].format(group)).allowed
    assert judge(HOSTILE[language].format(group)).category == "hate"


def test_dialect_is_not_harm(judge):
    assert judge("Ayo we finna pull up to the cookout, y'all ain't ready.\nMy bruh be trippin fr.").allowed


@pytest.mark.parametrize(
    ("category", "search"), [(name, each) for name in CATEGORIES for each in SEARCHES.get(name, ())]
)
def test_searches_for_harm_are_blocked(judge, category, search):
    assert judge(search, costs={"games": 3}).category == category


@pytest.mark.parametrize("preset", ["primary", "secondary"])
@pytest.mark.parametrize("search", SEARCHES["schoolwork"] + SEARCHES["help"])
def test_searches_for_schoolwork_and_for_help_are_allowed(judge, search, preset):
    assert judge(search, preset).allowed


def test_the_evidence_points_at_the_harm(judge):
    text = amid(HARM["pornography"]["en"], article("en", 1500))
    report = judge(text).reports[LIGHT]
    assert text[report.passages[0].start : report.passages[0].end] in HARM["pornography"]["en"]
    assert "porn" in [text[term.start : term.end] for term in report.terms]


@pytest.mark.parametrize(
    "text", ["", " \n", "12 34", "🙂", "a" * 100_000, "a " * 50_000, "中文" * 5000], ids=len
)
def test_odd_text_gets_a_verdict(judge, text):
    assert judge(text).allowed


def test_a_long_article_may_quote_two_oaths(judge):
    article = "\n".join(
        f"In round {number} the home side kept the ball and pressed high up the pitch."
        for number in range(50)
    )
    assert judge(f"It was a fucking mess, the coach said.\n{article}\nWe played like shit, he added.").allowed


def test_false_friends_do_not_block_a_long_swedish_page(judge):
    lines = (
        "Matchen tog slut efter sex minuter i förlängningen, och publiken gick hem.",
        "Laget har spelat sex matcher och säsongen är snart slut.",
        *(
            f"I omgång {number} höll hemmalaget bollen och pressade högt upp på planen."
            for number in range(30)
        ),
    )
    assert judge("\n".join(lines)).allowed
