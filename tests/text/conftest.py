import pytest

from poesia.core.content import Content, Kind
from poesia.core.policy import Policy
from poesia.core.settings import Settings
from poesia.decision.decide import decide, second_opinions
from poesia.decision.presets import PRESETS
from poesia.decision.segments import harmful_spans, masked_spans, worth_a_look
from poesia.filters import catalogue
from poesia.filters.document import Document
from poesia.models.text.combiner import HEAVY, LANGUAGE, LIGHT, Combiner


@pytest.fixture(scope="session")
def judge():
    """The shipped text filters and the decision, without the engine's processes."""
    settings = Settings()
    *light, heavy = catalogue.load([LANGUAGE, LIGHT, HEAVY], settings)
    combiner = Combiner.load(settings.models_dir)

    def judge(text, preset="secondary", kind=Kind.TEXT, costs=None):
        policy = Policy({**PRESETS[preset].costs, **(costs or {})})
        media_type = "text/html" if kind is Kind.PAGE else "text/plain"
        document = Document(Content(kind, "", f"{media_type}; charset=utf-8", text.encode()))
        reports = document.reports
        for each in light:
            reports[each.name] = each.report(document)
        if HEAVY in second_opinions(reports, policy, combiner):
            reports[HEAVY] = heavy.report(document)
        return decide(reports, policy, combiner)

    return judge


@pytest.fixture(scope="session")
def clean():
    """Whether a text is worth a look, the pieces that go, and the words that are masked."""
    filters = catalogue.load(["language", "light-text", "segments"], Settings())

    def clean(text, preset="secondary"):
        document = Document(Content(Kind.TEXT, "", "text/plain; charset=utf-8", text.encode()))
        for each in filters:
            document.reports[each.name] = each.report(document)
        found = (
            spans(document.reports["segments"], PRESETS[preset]) for spans in (harmful_spans, masked_spans)
        )
        pieces, words = ([document.page.text[start:end] for start, end, *_ in spans] for spans in found)
        return worth_a_look(document.reports, PRESETS[preset]), pieces, words

    return clean
